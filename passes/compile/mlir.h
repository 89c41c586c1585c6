/* MLIR's textual pipelines. */
#pragma once

/* `passes` are joined with commas. Each is written as in a pipeline, as an option of mlir-opt
 * without its dashes, or as a whole pipeline. Gives one pipeline on a module, to be freed. */
char *mlir_pipeline(const char *passes);
