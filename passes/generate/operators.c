/* A row holds the inputs, the results, and the call in ONNX and in Circle, which TFLite shares.
 *
 *   A tensor   TYPE[SHAPE](LOW..HIGH). The shape is [1,4,4,4] unless given, so that it reads the
 *              same with channels first and last. ?16 is a size that the values decide. A range
 *              keeps an input where the operator is defined and, in a chain, where it cannot run
 *              away. A result has one where a quantised kernel demands it.
 *   A type     `float` and `int` are FLOAT32 and INT32 unless --type chooses another. Any other
 *              name is fixed. In Circle, a `float` of 8 or 16 bits and a uint8 are quantised.
 *   A call     NAME OPERAND... KEY=VALUE... The inputs come first, unless $1, $2 place them.
 *   Operands   A JSON literal, whose integers have the format's index type and whose other numbers
 *              are `float`, unless it starts with TYPE:. Or a tensor, for seeded numbers: `weights`
 *              and `bias` are small floats, and `state` is a variable of the runtime's.
 *   Subgraphs  KEY={NAME} is a graph of constructs/onnx.graphs or constructs/circle.graphs.
 *   ONNX keys  Attributes. `version` is the operator set, if 17 is too old.
 *   Circle keys  `version`, if 1 is too old; `options`, the number of the options table in the
 *              schema's union; and that table's first fields, in the schema's order. */
#include "passes/generate/operators.h"

#define STACKS true
#define POSITIVE "float(0.25..4)"
#define SMALL "float(-0.9..0.9)"
#define BOUNDED "float(-2..2)"
#define REDUCED "float[1,4,4,1]"
#define KEEP_DIMS " [3] options=27 keep_dims=1"
#define WINDOW " kernel_shape=[3,3] pads=[1,1,1,1]"
#define STRIDES " padding=0 stride_w=1 stride_h=1"
#define POOL " options=5" STRIDES " filter_width=3 filter_height=3"
#define SHARE "float(0..1)"
#define UNIT "float(-1..1)"
#define STEPS "float[4,1,16]"
#define GATES " weights[16,16] weights[16,16] weights[16,16] weights[16,16]"
/* No peepholes, projection or normalisation. */
#define LSTM_OPERANDS(batch)                                                                       \
    GATES GATES " null null null bias[16] bias[16] bias[16] bias[16]"                              \
                " null null state[" batch ",16] state[" batch ",16] null null null null"
#define BYTE_SCALE " 0.03125 uint8:128"
#define BORDER " [[0,0],[1,1],[1,1],[0,0]]"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
// clang-format off
const Recipe RECIPES[] = {
    /* Unary */
    {"float",         "float", "Abs",        "ABS",   STACKS},
    {"float",         "float", "Neg",        "NEG",   STACKS},
    {"float",         "float", "Ceil",       "CEIL",  STACKS},
    {"float",         "float", "Floor",      "FLOOR", STACKS},
    {"float",         "float", "Round",      "ROUND", STACKS},
    {"float",         "float", "Sign",       "SIGN",  STACKS},
    {"float",         "float", "Identity",   NULL,    STACKS},
    {"float",         "float", "Dropout",    NULL,    STACKS},
    {BOUNDED,         "float", "Exp",        "EXP"},
    {POSITIVE,        "float", "Log",        "LOG"},
    {POSITIVE,        "float", "Sqrt",       "SQRT"},
    {POSITIVE,        "float", NULL,         "RSQRT"},
    {POSITIVE,        "float", "Reciprocal", NULL},
    {BOUNDED,         "float", NULL,         "SQUARE"},
    {"float",         "float", "Sin",        "SIN"},
    {"float",         "float", "Cos",        "COS"},
    {SMALL,           "float", "Tan",        NULL},
    {SMALL,           "float", "Asin",       NULL},
    {SMALL,           "float", "Acos",       NULL},
    {"float",         "float", "Atan",       NULL},
    {BOUNDED,         "float", "Sinh",       NULL},
    {BOUNDED,         "float", "Cosh",       NULL},
    {"float",         "float", "Asinh",      NULL},
    {"float(1.5..4)", "float", "Acosh",      NULL},
    {SMALL,           "float", "Atanh",      NULL},
    {"float",         "float", "Erf",        NULL},
    {"float",         "float", NULL,         "ZEROS_LIKE"},
    {"float",         "bool",  "IsNaN",      NULL},
    {"float",         "bool",  "IsInf",      NULL},

    /* Activations */
    {"float",        "float", "Relu",                "RELU",         STACKS},
    {"float(-8..8)", "float", NULL,                  "RELU6"},
    {"float",        "float", NULL,                  "RELU_N1_TO_1", STACKS},
    {"float",        "float", NULL,                  "RELU_0_TO_1",  STACKS},
    {"float",        "float", "Clip -1.0 1.5",       NULL,           STACKS},
    {"float",        "float", "ThresholdedRelu",     NULL,           STACKS},
    {"float",        "float", "LeakyRelu alpha=0.2", "LEAKY_RELU options=75 alpha=0.2"},
    {"float",        "float", "PRelu weights[4]",    "PRELU weights[1,1,4]"},
    {"float",        "float", "Elu",                 "ELU"},
    {"float",        "float", "Selu",                NULL},
    {"float",        "float", "Celu",                NULL},
    {"float",        "float", "Gelu version=20",     "GELU options=116"},
    {"float",        "float", "Mish version=18",     NULL},
    {"float",        SHARE,   "Sigmoid",             "LOGISTIC"},
    {"float",        UNIT,    "Tanh",                "TANH"},
    {"float",        "float", "Swish version=24",    NULL},
    {"float",        "float", "HardSigmoid",         NULL},
    {"float",        "float", "HardSwish",           "HARD_SWISH"},
    {"float",        "float", "Softplus",            NULL},
    {"float",        "float", "Softsign",            NULL},
    {"float",        "float", "Shrink",              NULL},
    {"float",        SHARE,   "Softmax",             "SOFTMAX options=9 beta=1.0"},
    {"float", "float(-16..0)", "LogSoftmax",          "LOG_SOFTMAX options=36"},
    {"float",        "float", "Hardmax",             NULL},

    /* Binary, and more */
    {"float float",       "float", "Add",                   "ADD options=11", STACKS},
    {"float float",       "float", "Sub",                   "SUB options=28", STACKS},
    {"float float",       "float", "Max",                   "MAXIMUM",        STACKS},
    {"float float",       "float", "Min",                   "MINIMUM",        STACKS},
    {"float float float", "float", "Sum",                   "ADD_N",          STACKS},
    {"float float float", "float", "Mean",                  NULL},
    {"float float",       "float", "Mul",                   "MUL options=21"},
    {"float " POSITIVE,   "float", "Div",                   "DIV options=29"},
    {POSITIVE " float",   "float", "Pow",                   "POW"},
    {"float " POSITIVE,   "float", "Mod fmod=1",            NULL},
    {"float " POSITIVE,   "float", NULL,                    "FLOOR_MOD"},
    {"float " POSITIVE,   "float", NULL,                    "FLOOR_DIV"},
    {BOUNDED " float",    "float", NULL,                    "SQUARED_DIFFERENCE"},
    {"float " POSITIVE,   "float", NULL,                    "ATAN2"},
    {"int int",           "int",   "BitwiseAnd version=18", NULL,             STACKS},
    {"int int",           "int",   "BitwiseOr version=18",  NULL,             STACKS},
    {"int int",           "int",   "BitwiseXor version=18", "BITWISE_XOR",    STACKS},
    {"int",               "int",   "BitwiseNot version=18", NULL,             STACKS},
    {"uint32(0..999) uint32(0..3)", "uint32", "BitShift direction=RIGHT", "RIGHT_SHIFT"},

    /* Comparisons and logic */
    {"int(0..3) int(0..3)",     "bool",  "Equal",          "EQUAL"},
    {"int(0..3) int(0..3)",     "bool",  NULL,             "NOT_EQUAL"},
    {"float float",             "bool",  "Less",           "LESS"},
    {"float float",             "bool",  "LessOrEqual",    "LESS_EQUAL"},
    {"float float",             "bool",  "Greater",        "GREATER"},
    {"float float",             "bool",  "GreaterOrEqual", "GREATER_EQUAL"},
    {"bool",                    "bool",  "Not",            "LOGICAL_NOT", STACKS},
    {"bool bool",               "bool",  "And",            "LOGICAL_AND", STACKS},
    {"bool bool",               "bool",  "Or",             "LOGICAL_OR",  STACKS},
    {"bool bool",               "bool",  "Xor",            NULL,          STACKS},
    {"bool float float",        "float", "Where",          "SELECT_V2"},
    {"bool float float",        "float", NULL,             "SELECT"},

    /* Conversions */
    {"float32(-8..8)", "int32", "Cast to=6", "CAST options=37 in_data_type=0 out_data_type=2"},
    {"float32",       "uint8", "QuantizeLinear 0.03125",   "QUANTIZE"},
    {"uint8",       "float32", "DequantizeLinear 0.03125", "DEQUANTIZE"},
    {"int32(0..3)",   "float[1,4,4,4,4]", "OneHot float32:4.0 [0.0,1.0]",
                                          "ONE_HOT 4 1.0 0.0 options=61 axis=-1"},

    /* Reductions */
    {"float",  REDUCED, "ReduceSum [3]",            "SUM" KEEP_DIMS},
    {"float",  REDUCED, "ReduceMean axes=[3]",      "MEAN" KEEP_DIMS},
    {"float",  REDUCED, "ReduceMax axes=[3]",       "REDUCE_MAX" KEEP_DIMS},
    {"float",  REDUCED, "ReduceMin axes=[3]",       "REDUCE_MIN" KEEP_DIMS},
    {BOUNDED,  REDUCED, "ReduceProd axes=[3]",      "REDUCE_PROD" KEEP_DIMS},
    {"float",  REDUCED, "ReduceL1 axes=[3]",        NULL},
    {"float",  REDUCED, "ReduceL2 axes=[3]",        NULL},
    {POSITIVE, REDUCED, "ReduceLogSum axes=[3]",    NULL},
    {"float",  REDUCED, "ReduceLogSumExp axes=[3]", NULL},
    {BOUNDED,  REDUCED, "ReduceSumSquare axes=[3]", NULL},
    {"bool[1,4,8,2]", "bool[1,4,8,1]", NULL,        "REDUCE_ANY" KEEP_DIMS},
    {"bool[1,4,8,2]", "bool[1,4,8,1]", NULL,        "REDUCE_ALL" KEEP_DIMS},
    {"float",  "int64[1,4,4]", "ArgMax axis=3 keepdims=0", "ARG_MAX 3 options=40 output_type=4"},
    {"float",  "int64[1,4,4]", "ArgMin axis=3 keepdims=0", "ARG_MIN 3 options=57 output_type=4"},
    {"float",  "float",        "CumSum 3",                 "CUMSUM 3 options=102"},
    {"float",  "float[1,4,4,2] int64[1,4,4,2]", "TopK [2]", NULL},
    {"float",  "float[1,4,4,2] int32[1,4,4,2]", NULL,       "TOPK_V2 2"},

    /* Layers */
    {"float", "float", "Conv weights[4,4,3,3] weights[4]" WINDOW,
                       "CONV_2D weights[4,3,3,4] bias[4] options=1" STRIDES},
    {"float", "float", NULL,
                       "DEPTHWISE_CONV_2D weights[1,3,3,4] bias[4] options=2" STRIDES
                       " depth_multiplier=1"},
    {"float", "float", "ConvTranspose weights[4,4,3,3]" WINDOW,
                       "TRANSPOSE_CONV [1,4,4,4] weights[4,3,3,4] $1 options=49" STRIDES},
    {"float[4,16]", "float[4,16]", "Gemm weights[16,16] weights[16] transB=1",
                                   "FULLY_CONNECTED weights[16,16] bias[16] options=8"},
    {"float " SMALL, "float", "MatMul", "BATCH_MATMUL options=101"},
    {"float " SMALL, "float", "Einsum equation=bcij,bcjk->bcik", NULL},
    {"float", "float", "MaxPool" WINDOW,     "MAX_POOL_2D" POOL},
    {"float", "float", "AveragePool" WINDOW, "AVERAGE_POOL_2D" POOL},
    {"float", "float", "LpPool" WINDOW,      "L2_POOL_2D" POOL},
    {"float", "float[1,4,1,1]", "GlobalAveragePool", NULL},
    {"float", "float[1,4,1,1]", "GlobalMaxPool",     NULL},
    {"float", "float[1,4,1,1]", "GlobalLpPool",      NULL},
    {"float[1,4,4,2,2]", "float[1,4,4,2,2]", NULL,
                       "CONV_3D weights[3,3,3,2,2] bias[2] options=106 padding=0 stride_d=1 "
                       "stride_w=1 stride_h=1"},
    {"float float[1,4,4,2](-1..1)", "float", "GridSample", NULL},
    {"float", "float[1,4,2,2]", "RoiAlign [[0.5,0.0,3.0,2.5]] [0] output_height=2 output_width=2",
                       NULL},
    {"float", "float", "BatchNormalization weights[4] weights[4] weights[4] weights[4](0.5..2)",
                       NULL},
    {"float", "float", "InstanceNormalization weights[4] weights[4]", NULL},
    {"float", "float", "LayerNormalization weights[4] weights[4]", NULL},
    {"float", "float", "RMSNormalization weights[4] version=23",
                       "RMS_NORM weights[4] options=250 epsilon=1e-5"},
    {"float", "float", "GroupNormalization weights[4] weights[4] num_groups=2 version=21", NULL},
    {"float", "float", "MeanVarianceNormalization axes=[0,2,3]", NULL},
    {"float", UNIT,    "LpNormalization", "L2_NORMALIZATION options=12"},
    {"float", "float", "LRN size=3 alpha=0.3",
                       "LOCAL_RESPONSE_NORMALIZATION options=13 radius=1 bias=1.0 alpha=0.1 "
                       "beta=0.75"},

    /* Transformers and recurrent layers */
    {"float float float", "float", "Attention is_causal=1 version=23", NULL},
    {"float", "float", "RotaryEmbedding weights[1,4,2](-1..1) weights[1,4,2](-1..1) version=23",
                       NULL},
    {"float[1,4,1,16]", "float[1,4,1,16]", NULL,
                       "ROPE weights[1,1,1,16](-1..1) weights[1,1,1,16](-1..1) options=249"},
    {"float float[1,4,1,4]", "float", "TensorScatter [2] version=24", NULL, STACKS},
    {"float float[1,4,1,4]", "float", NULL, "DYNAMIC_UPDATE_SLICE [0,0,2,0] options=117", STACKS},
    {"int32[4](0..7)", "float[4,16]", NULL, "EMBEDDING_LOOKUP weights[8,16]"},
    {STEPS, "float[4,1,1,16] float[1,1,16] float[1,1,16]",
            "LSTM weights[1,64,16] weights[1,64,16] weights[1,128] hidden_size=16", NULL},
    {STEPS, "float[4,1,1,16] float[1,1,16]",
            "GRU weights[1,48,16] weights[1,48,16] weights[1,96] hidden_size=16", NULL},
    {STEPS, "float[4,1,1,16] float[1,1,16]",
            "RNN weights[1,16,16] weights[1,16,16] weights[1,32] hidden_size=16", NULL},
    {"float[4,16]", "float[4,16]", NULL, "LSTM" LSTM_OPERANDS("4") " options=14 activation=4"},
    {"float[1,4,16]", "float[1,4,16]", NULL,
            "UNIDIRECTIONAL_SEQUENCE_LSTM" LSTM_OPERANDS("1") " options=71 activation=4"},
    {"float[4,16]", "float[4,16]", NULL,
            "RNN weights[16,16] weights[16,16] bias[16] state[4,16] options=7 activation=4"},

    /* Quantised layers of ONNX. Circle's are the layers above, with --type. */
    {"uint8", "uint8", "QLinearConv" BYTE_SCALE " uint8[4,4,3,3](120..136)" BYTE_SCALE BYTE_SCALE
                       " int32[4](-99..99)" WINDOW, NULL},
    {"uint8", "uint8", "QLinearMatMul" BYTE_SCALE " uint8[4,4](112..144)" BYTE_SCALE BYTE_SCALE,
                       NULL},
    {"uint8", "int32", "ConvInteger uint8[4,4,3,3](0..3) uint8:128 uint8:1" WINDOW, NULL},
    {"uint8", "int32", "MatMulInteger uint8[4,4](0..3) uint8:128 uint8:1", NULL},
    {"float32", "uint8 float32[] uint8[]", "DynamicQuantizeLinear", NULL},
    {"float32", "float32", NULL, "FAKE_QUANT options=58 min=-1.5 max=1.5 num_bits=8", STACKS},

    /* Tensors from sizes and values */
    {"float[](0.1..0.9)", "float[?16]", "Range 16.0 1.0", "RANGE 16.0 1.0 options=73"},
    {"float[]", "float", NULL, "FILL [1,4,4,4] $1 options=68"},
    {"int64[3](4..4)", "float32[?4,?4,?4]", "ConstantOfShape", NULL},
    {"float[8,8]", "float[8,8]", "EyeLike", NULL},
    {"float[4,4]", "float[4,4,4]", NULL, "MATRIX_DIAG options=88"},
    {POSITIVE, "int64[4,?64]", "NonZero", NULL},
    {"float", "int64[]", "Size", NULL},
    {"float", "int32[]", NULL, "RANK options=86"},

    /* Shapes */
    {"float", "float",          "Transpose perm=[0,2,3,1]", "TRANSPOSE [0,2,3,1]", STACKS},
    {"float", "float",          NULL,                       "REVERSE_V2 [2]",      STACKS},
    {"float", "float",          "Trilu",                    NULL,                  STACKS},
    {"float", "float[4,16]",    "Reshape [4,16]",           "RESHAPE [4,16]", STACKS},
    {"float", "float[1,64]",    "Flatten",                  NULL, STACKS},
    {"float", "float[4,4,4]",   "Squeeze [0]", "SQUEEZE options=30 squeeze_dims=[0]", STACKS},
    {"float", "float[1,4,1,4,4]", "Unsqueeze [2]",          "EXPAND_DIMS 2", STACKS},
    {"float", "float[2,4,4,4]", "Expand [2,4,4,4]",         "BROADCAST_TO [2,4,4,4] version=2"},
    {"float", "float[1,8,4,8]", "Tile [1,2,1,2]",           "TILE [1,2,1,2]"},
    {"float", "float[1,6,6,4]", "Pad [0,1,1,0,0,1,1,0]",    "PAD" BORDER},
    {"float", "float[1,6,6,4]", NULL,                       "PADV2" BORDER " [1.5]"},
    {"float", "float[1,6,6,4]", NULL,                       "MIRROR_PAD" BORDER " options=77"},
    {"float", "float[1,2,2,4]", "Slice [1,1] [3,3] [1,2]",  "SLICE [0,1,1,0] [1,2,2,4]"},
    {"float", "float[1,2,2,4]", NULL, "STRIDED_SLICE [0,0,1,0] [1,4,4,4] [1,2,2,1] options=32"},
    {"float", "float[1,3,4,4]", "Gather [3,0,2] axis=1",    "GATHER [3,0,2] options=23 axis=1"},
    {"float", "float[2,4,4]",   "GatherND [[0,3],[0,1]]",   "GATHER_ND [[0,3],[0,1]]"},
    {"float", "float[1,1,1,3]", "GatherElements [[[[3,0,2]]]] axis=3", NULL},
    {"float float[1,4,4]", "float", "ScatterND $1 [[0,2]] $2", NULL, STACKS},
    {"float[2,32]", "float[4,32]", NULL, "SCATTER_ND [[3],[1]] $1 [4,32] options=97"},
    {"float float[1,1,1,3]", "float", "ScatterElements $1 [[[[3,0,2]]]] $2 axis=3", NULL, STACKS},
    {"float[4,16]", "float[2,16]", NULL, "SEGMENT_SUM [0,0,0,1] options=100"},
    {"float", "float[1,?2,4,4]", "Compress [true,false,false,true] axis=1", NULL},
    {"float[4,16]", "float[4,16]", "ReverseSequence [16,3,1,9] batch_axis=0 time_axis=1",
                    "REVERSE_SEQUENCE [16,3,1,9] options=87 seq_dim=1 batch_dim=0", STACKS},
    {"float float", "float[1,4,4,8]",   "Concat axis=3", "CONCATENATION options=10 axis=3"},
    {"float float", "float[2,1,4,4,4]", NULL,            "PACK options=59 values_count=2"},
    {"float[2,32]", "float[32] float[32]", NULL,         "UNPACK options=64 num=2"},
    {"float", "float[1,4,4,2] float[1,4,4,2]", "Split axis=3",
                                               "SPLIT 3 $1 options=35 num_splits=2"},
    {"float", "float[1,4,4,3] float[1,4,4,1]", NULL, "SPLIT_V [3,1] [3] options=79 num_splits=2"},
    {"float", "float[1,1,8,8]",  "DepthToSpace blocksize=2", NULL, STACKS},
    {"float", "float[1,16,2,2]", "SpaceToDepth blocksize=2", NULL, STACKS},
    {"float", "float[1,8,8,1]",  NULL, "DEPTH_TO_SPACE options=94 block_size=2", STACKS},
    {"float", "float[1,2,2,16]", NULL, "SPACE_TO_DEPTH options=19 block_size=2", STACKS},
    {"float", "float[4,2,2,4]",  NULL, "SPACE_TO_BATCH_ND [2,2] [[0,0],[0,0]]", STACKS},
    {"float[4,2,2,4]", "float",  NULL, "BATCH_TO_SPACE_ND [2,2] [[0,0],[0,0]]", STACKS},
    {"float", "float[1,8,8,4]",  NULL, "RESIZE_BILINEAR [8,8] options=15"},
    {"float", "float[1,8,8,4]",  "Resize null float32:[1.0,2.0,2.0,1.0]",
                                 "RESIZE_NEAREST_NEIGHBOR [8,8] options=74"},
    {"float", "int64[4]",        "Shape", "SHAPE options=55 out_type=4"},

    /* Control flow */
    {"float bool[]", "float", "If $2 then_branch={negate} else_branch={magnitude}",
                              "IF $2 $1 options=92 then={negate} else={magnitude}", STACKS},
    {"float", "float", "Loop 3 true $1 body={repeat_sine}", NULL},
    {"float", "float int32[]", NULL, "WHILE 0 options=93 cond={below_three} body={repeat_sine}"},
    {"float[4,4,4] float[3,4,4,4]", "float[4,4,4] float[3,4,4,4]",
                       "Scan body={accumulate} num_scan_inputs=1", NULL, STACKS},
    {0},
};
// clang-format on
