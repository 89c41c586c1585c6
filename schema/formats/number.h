/* Numbers as spreadsheets write them, with either decimal mark and with grouped digits. */
#pragma once

#include "schema/formats/sheet.h"

/* The finite number that `text` is when its decimal mark is `mark`, '.' or ','; otherwise NAN. */
double number_parse(const char *text, char mark);
/* Text that reads back as exactly `value`. */
char *number_text(double value);
/* A double for each row, NAN where the cell is empty or says "not available". The other cells of
 * the column decide what 1,234 means; where they cannot, an error names the line. */
GArray *number_column(const Sheet *sheet, Column column, GError **error);
