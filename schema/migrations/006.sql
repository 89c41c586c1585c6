-- A file that a compile read or looked for, in one state. See schema/input.h.
CREATE TABLE inputs (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL, -- from the config's folder, if it lies there
    state TEXT NOT NULL,
    UNIQUE (path, state)
) STRICT;

CREATE TABLE input_lists (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- a result may name a list that was pruned
    seen INTEGER NOT NULL DEFAULT (strftime('%s')), -- when it was last found up to date
    digest TEXT NOT NULL UNIQUE, -- of the paths and their states
    inputs TEXT NOT NULL -- a JSON list of ids
) STRICT;

-- The result holds only while each of these is as it was. NULL where none are known.
ALTER TABLE results ADD COLUMN input_list INTEGER;
