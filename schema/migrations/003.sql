-- Where in its pass a slowdown is. The frames come last, since few readers want them.
CREATE TABLE profiles (
    finding_id INTEGER PRIMARY KEY REFERENCES findings,
    good TEXT NOT NULL, -- the two revisions that were profiled
    bad TEXT NOT NULL,
    functions TEXT, -- the finding's JSON members "functions" and "profile"; NULL if that failed
    frames TEXT -- a JSON list of [depth, name, before, after]
) STRICT;

CREATE VIEW v_finding_functions AS
SELECT finding_id AS finding, item.key + 1 AS rank, json_extract(item.value, '$.name') AS name,
       json_extract(item.value, '$.before') AS before, json_extract(item.value, '$.after') AS after,
       json_extract(item.value, '$.file') AS file, json_extract(item.value, '$.line') AS line
FROM profiles, json_each(functions, '$.functions') AS item;
