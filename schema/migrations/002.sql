-- The pass that ran this one, as last measured; NULL at the top.
ALTER TABLE series ADD COLUMN parent TEXT;

ALTER TABLE checks ADD COLUMN blames_machine INTEGER NOT NULL DEFAULT 0;

-- What the job compared, as the JSON that it answers with.
ALTER TABLE jobs ADD COLUMN verdict TEXT;
