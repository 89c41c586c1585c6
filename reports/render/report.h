/* The former name of words.h. */
#pragma once

#include "reports/render/json.h"
#include "reports/render/words.h"
