-- name: find_input_list
SELECT id FROM input_lists WHERE digest = ?;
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
