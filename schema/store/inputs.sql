-- name: find_input_list
UPDATE input_lists SET seen = strftime('%s') WHERE digest = ? RETURNING id;
-- name: add_input_list
INSERT INTO input_lists (digest, inputs) VALUES (?, ?) RETURNING id;
-- name: find_input
SELECT id FROM inputs WHERE path = ? AND state = ?;
-- name: add_input
INSERT INTO inputs (path, state) VALUES (?, ?) RETURNING id;
-- name: input_ids
SELECT inputs FROM input_lists WHERE id = ?;
-- name: input
SELECT path, state FROM inputs WHERE id = ?;
-- name: inputs_of_list
SELECT inputs.path, state
FROM input_lists, json_each(input_lists.inputs) AS listed CROSS JOIN inputs ON inputs.id = listed.value
WHERE input_lists.id = ?;
-- name: has_input_list
SELECT 1 FROM input_lists WHERE id = ?;
-- name: has_input_list_older_than
SELECT 1 FROM input_lists WHERE seen < strftime('%s') - ? * 86400 LIMIT 1;
-- name: prune_input_lists
-- Those with a file that was later seen in another state.
DELETE FROM input_lists
WHERE seen < strftime('%s') - ? * 86400 AND EXISTS (
    SELECT 1 FROM json_each(input_lists.inputs) AS listed
    CROSS JOIN inputs AS own ON own.id = listed.value
    CROSS JOIN inputs AS later ON later.path = own.path AND later.id > own.id);
-- name: renew_input_lists
UPDATE input_lists SET seen = strftime('%s') WHERE seen < strftime('%s') - ? * 86400;
-- name: prune_inputs
DELETE FROM inputs WHERE id NOT IN (
    SELECT listed.value FROM input_lists, json_each(input_lists.inputs) AS listed);
