/* The operators and tensor types of Circle schema 0.10, ONNX 1.24 and LLVM. */
#include "passes/models/readers.h"

const char CIRCLE_OPERATORS[] =
    "ATTENTION RUN_MODEL ROPE RMS_NORM GRU BCQ_GATHER BCQ_FULLY_CONNECTED INSTANCE_NORM "
    "BUILTIN(-1) ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE "
    "DEQUANTIZE EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION "
    "L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU "
    "RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH "
    "CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD "
    "UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB "
    "DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP "
    "TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX "
    "MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV "
    "SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN "
    "FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK "
    "REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE "
    "RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL "
    "REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE "
    "MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 "
    "SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES "
    "CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND "
    "HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE "
    "ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL "
    "GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX "
    "UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT "
    "STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM "
    "STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM "
    "STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS "
    "STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG "
    "STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER "
    "STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER "
    "STABLEHLO_COMPARE STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE "
    "STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT "
    "STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR "
    "REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE";

const char ONNX_OPERATORS[] =
    "Abs Acos Acosh Adagrad Adam Add AffineGrid And ArgMax ArgMin ArrayFeatureExtractor Asin "
    "Asinh Atan Atanh Attention AveragePool BatchNormalization Bernoulli Binarizer BitCast "
    "BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor BlackmanWindow Cast CastLike CastMap "
    "CategoryMapper CausalConvWithState Ceil Celu CenterCropPad Clip Col2Im Compress Concat "
    "ConcatFromSequence Constant ConstantOfShape Conv ConvInteger ConvTranspose Cos Cosh CumProd "
    "CumSum DFT DeformConv DepthToSpace DequantizeLinear DequantizePacked Det DictVectorizer Div "
    "Dropout DynamicQuantizeLinear Einsum Elu Equal Erf Exp Expand Expm1 EyeLike "
    "FeatureVectorizer Flatten FlexAttention Floor GRU Gather GatherElements GatherND GeGLU Gelu "
    "Gemm GlobalAveragePool GlobalLpPool GlobalMaxPool Gradient Greater GreaterOrEqual GridSample "
    "GroupNormalization GroupedMatMul HammingWindow HannWindow HardSigmoid HardSwish Hardmax "
    "Identity If ImageDecoder Imputer InstanceNormalization IsInf IsNaN LRN LSTM LabelEncoder "
    "LayerNormalization LeakyRelu Less LessOrEqual LinearAttention LinearClassifier "
    "LinearRegressor Log Log1p LogCumSumExp LogSoftmax Loop LpNormalization LpPool MatMul "
    "MatMulInteger Max MaxPool MaxRoiPool MaxUnpool Mean MeanVarianceNormalization "
    "MelWeightMatrix Min Mish Mod Momentum Mul Multinomial Neg NegativeLogLikelihoodLoss "
    "NonMaxSuppression NonZero Normalizer Not OneHot OneHotEncoder Optional OptionalGetElement "
    "OptionalHasElement Or PRelu Pack Pad Pow QLinearConv QLinearMatMul QuantizeLinear "
    "RMSNormalization RNN RandomNormal RandomNormalLike RandomUniform RandomUniformLike Range "
    "Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
    "ReduceProd ReduceSum ReduceSumSquare RegexFullMatch Relu Reshape Resize ReverseSequence "
    "RoiAlign RotaryEmbedding Round STFT SVMClassifier SVMRegressor Scaler Scan Scatter "
    "ScatterElements ScatterND Selu SequenceAt SequenceConstruct SequenceEmpty SequenceErase "
    "SequenceInsert SequenceLength SequenceMap Shape Shrink Sigmoid Sign Sin Sinh Size Slice "
    "Softmax SoftmaxCrossEntropyLoss Softplus Softsign SpaceToDepth Split SplitToSequence Sqrt "
    "Squeeze StringConcat StringNormalizer StringSplit Sub Sum SwiGLU Swish Tan Tanh "
    "TensorScatter TfIdfVectorizer ThresholdedRelu Tile TopK Transpose TreeEnsemble "
    "TreeEnsembleClassifier TreeEnsembleRegressor Trilu Unique Unpack Unsqueeze Upsample Where "
    "Xor ZipMap";

const char LLVM_OPERATORS[] =
    "ret br switch indirectbr invoke resume unreachable cleanupret catchret catchswitch callbr "
    "fneg add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or xor "
    "alloca load store getelementptr fence cmpxchg atomicrmw trunc zext sext fptoui fptosi uitofp "
    "sitofp fptrunc fpext ptrtoint ptrtoaddr inttoptr bitcast addrspacecast cleanuppad catchpad "
    "icmp fcmp phi call select va_arg extractelement insertelement shufflevector extractvalue "
    "insertvalue landingpad freeze";

/* In the order of their codes. ONNX's FLOAT and DOUBLE go by their Circle names. */
static const char *const CIRCLE_TYPES[] = {
    "MXINT8",  "MXFP4",     "GGML_Q8_1", "GGML_Q8_0", "GGML_Q4_1",  "GGML_Q4_0", "UINT4",
    "FLOAT32", "FLOAT16",   "INT32",     "UINT8",     "INT64",      "STRING",    "BOOL",
    "INT16",   "COMPLEX64", "INT8",      "FLOAT64",   "COMPLEX128", "UINT64",    "RESOURCE",
    "VARIANT", "UINT32",    "UINT16",    "INT4",      "BFLOAT16",   NULL};
static const char *const ONNX_TYPES[] = {
    "FLOAT32",  "UINT8",        "INT8",           "UINT16",     "INT16",
    "INT32",    "INT64",        "STRING",         "BOOL",       "FLOAT16",
    "FLOAT64",  "UINT32",       "UINT64",         "COMPLEX64",  "COMPLEX128",
    "BFLOAT16", "FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ",
    "UINT4",    "INT4",         "FLOAT4E2M1",     "FLOAT8E8M0", "UINT2",
    "INT2",     "FLOAT6E2M3",   "FLOAT6E3M2",     NULL};
enum {
    CIRCLE_FIRST_TYPE = -7,
    ONNX_FIRST_TYPE = 1,
};

const char *circle_type_name(gint64 code)
{
    guint64 position = (guint64)(code - CIRCLE_FIRST_TYPE);
    return position < G_N_ELEMENTS(CIRCLE_TYPES) ? CIRCLE_TYPES[position] : NULL;
}

const char *onnx_type_name(gint64 code)
{
    guint64 position = (guint64)(code - ONNX_FIRST_TYPE);
    return position < G_N_ELEMENTS(ONNX_TYPES) ? ONNX_TYPES[position] : NULL;
}

const char *tensor_type_named(const char *name)
{
    const char *const *lists[] = {CIRCLE_TYPES, ONNX_TYPES};
    if (name && g_ascii_strcasecmp(name, "FLOAT") == 0)
        return "FLOAT32";
    if (name && g_ascii_strcasecmp(name, "DOUBLE") == 0)
        return "FLOAT64";
    for (guint i = 0; name && i < G_N_ELEMENTS(lists); i++)
        for (const char *const *type = lists[i]; *type; type++)
            if (g_ascii_strcasecmp(*type, name) == 0)
                return *type;
    return NULL;
}

GStrv tensor_type_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_addv(names, (const char **)CIRCLE_TYPES);
    g_strv_builder_addv(names, (const char **)ONNX_TYPES);
    return g_strv_builder_end(names);
}
