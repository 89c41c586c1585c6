#include "passes/tensors/signature.h"

/* A letter for each operand; those beyond the last are data.
 *
 *   .  data                            =  passed on, so it is used as the result is
 *   /  a divisor                       a  axes
 *   s  a size or another setting       i  an index along the node's axis of operand 0
 *   n  an index along any axis of it   r  an index into the rows of the next operand
 *   c  a class, along axis 1 of operand 0 */
static const struct {
    const char *operators;
    const char *operands;
} USES[] = {
    {"Cast Identity Flatten Transpose CAST", "="},
    {"Add Sub Mul Concat ADD SUB MUL CONCATENATION PACK", "===="},
    {"Reshape Expand Tile Split RESHAPE TILE BROADCAST_TO TRANSPOSE", "=s"},
    {"Squeeze Unsqueeze SQUEEZE EXPAND_DIMS", "=a"},
    {"Slice", "=ssas"},
    {"SLICE STRIDED_SLICE", "=sss"},
    {"Div Mod DIV FLOOR_DIV FLOOR_MOD", "./"},
    {"Gather GatherElements GATHER", "=i"},
    {"Scatter ScatterElements TensorScatter", ".i"},
    {"GatherND ScatterND GATHER_ND", ".n"},
    {"EMBEDDING_LOOKUP", "r"},
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", ".c"},
    {"CUSTOM(EmbedLayerNormalization)", "ss"},
    {"ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum "
     "ReduceLogSumExp ReduceSumSquare CumSum SUM MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD "
     "REDUCE_ANY REDUCE_ALL ARG_MAX ARG_MIN CUMSUM REVERSE_V2",
     ".a"},
    {"Pad", ".s.a"},
    {"TopK OneHot Trilu ReverseSequence SequenceAt SequenceErase SplitToSequence Upsample "
     "QuantizeLinear DequantizeLinear BitShift CenterCropPad DFT PAD PADV2 MIRROR_PAD TOPK_V2 "
     "ONE_HOT RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_SEQUENCE SEGMENT_SUM",
     ".s"},
    {"Resize", ".sss"},
    {"Dropout MaxUnpool Col2Im SPLIT_V SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", ".ss"},
    {"ConstantOfShape Loop HannWindow HammingWindow BlackmanWindow FILL SPLIT TRANSPOSE_CONV", "s"},
    {"Range MelWeightMatrix RANGE", "sssss"},
    {"SCATTER_ND", "s.s"},
    {"STFT", ".s.s"},
    {"SequenceInsert RoiAlign", "..s"},
    {"NonMaxSuppression", "..sss"},
    {"RNN GRU LSTM", "....s"},
    {"QLinearConv QLinearMatMul", ".s..s.s"},
};

static GHashTable *index_uses(void)
{
    GHashTable *uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(USES); i++) {
        g_auto(GStrv) names = g_strsplit(USES[i].operators, " ", 0);
        for (char **name = names; *name; name++)
            g_hash_table_insert(uses, g_strdup(*name), (gpointer)USES[i].operands);
    }
    return uses;
}

static const GArray *shape_of(const Node *node, guint operand)
{
    const Tensor *tensor = operand < node->operands->len ? node->operands->pdata[operand] : NULL;
    return tensor ? tensor->shape : NULL;
}

static Demand index_along(const GArray *shape, gint64 axis)
{
    gint64 rank = shape ? shape->len : 0;
    gint64 at = axis < 0 ? axis + rank : axis;
    return (Demand){USE_INDEX, at >= 0 && at < rank ? MAX(g_array_index(shape, gint64, at), 0) : 0};
}

static Demand stricter(Demand one, Demand other)
{
    if (one.use != other.use)
        return one.use > other.use ? one : other;
    return one.extent < other.extent ? one : other;
}

static Demand demand_on(GHashTable *demands, const Tensor *tensor)
{
    const Demand *demand = g_hash_table_lookup(demands, tensor);
    return demand ? *demand : (Demand){USE_DATA, 0};
}

static Demand demand_of(GHashTable *demands, const Node *node, guint operand, char letter)
{
    const GArray *first = shape_of(node, 0);
    Demand anywhere = index_along(first, 0);
    switch (letter) {
    case '=':
        return demand_on(demands, node->result);
    case '/':
        return (Demand){USE_DIVISOR, 0};
    case 'a':
        return (Demand){USE_AXES, 0};
    case 's':
        return (Demand){USE_SIZE, 0};
    case 'i':
        return index_along(first, node->axis);
    case 'c':
        return index_along(first, 1);
    case 'r':
        return index_along(shape_of(node, operand + 1), 0);
    case 'n':
        for (guint axis = 1; first && axis < first->len; axis++)
            anywhere = stricter(anywhere, index_along(first, axis));
        return anywhere;
    default:
        return (Demand){USE_DATA, 0};
    }
}

GArray *signature_demands(const Model *model)
{
    g_autoptr(GHashTable) uses = index_uses();
    g_autoptr(GHashTable) demands = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    /* Backwards, so that a result's uses are known before its node is. */
    for (guint n = model->nodes->len; n-- > 0;) {
        const Node *node = model->nodes->pdata[n];
        const char *letters = g_hash_table_lookup(uses, node->applies->name);
        for (guint i = 0; letters && letters[i] && i < node->operands->len; i++) {
            Tensor *operand = node->operands->pdata[i];
            Demand demand =
                stricter(demand_on(demands, operand), demand_of(demands, node, i, letters[i]));
            if (operand && demand.use != USE_DATA)
                g_hash_table_insert(demands, operand, g_memdup2(&demand, sizeof demand));
        }
    }
    GArray *result = g_array_new(FALSE, FALSE, sizeof(Demand));
    for (guint i = 0; i < model->inputs->len; i++) {
        Demand demand = demand_on(demands, model->inputs->pdata[i]);
        g_array_append_val(result, demand);
    }
    return result;
}
