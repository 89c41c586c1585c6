/* Compiled code of the usual kinds, with no C library to ask the kernel or the processor anything.
 */
typedef struct Node {
    struct Node *sides[2];
    unsigned key;
} Node;

static Node nodes[40];

static Node *insert(Node *tree, Node *node)
{
    if (tree)
        tree->sides[node->key > tree->key] = insert(tree->sides[node->key > tree->key], node);
    return tree ? tree : node;
}

static unsigned mix(unsigned value)
{
    switch (value % 7) {
    case 0:
        return value / 3;
    case 1:
        return value << 5;
    case 2:
        return (unsigned)(value * 0.37);
    case 3:
        return ~value;
    case 4:
        return value * value;
    default:
        return value;
    }
}

static unsigned (*volatile visit)(unsigned) = mix;

static unsigned walk(const Node *tree)
{
    return tree ? walk(tree->sides[0]) + visit(tree->key) + 3 * walk(tree->sides[1]) : 0;
}

__attribute__((force_align_arg_pointer)) void _start(void) // NOLINT(bugprone-reserved-identifier)
{
    Node *tree = 0;
    for (unsigned i = 0; i < 40; i++) {
        nodes[i].key = i * 2654435761U >> 7;
        tree = insert(tree, &nodes[i]);
    }
    __asm__ volatile("syscall" : : "a"(231), "D"(walk(tree) == 0));
}
