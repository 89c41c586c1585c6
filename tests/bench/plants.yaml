# Thirty slowdowns for tests/support/tiny, five of each kind. Each puts `code` in the place of
# `old`, or ahead of `before`. `function` should come first in `pass`: it is the edited one or,
# where calls were added, the called one that does the work.

a dearer helper that passes share:
  - pass: cse
    function: hash_name
    old: "    for (size_t i = 0; name[i]; i++)"
    code: "    for (size_t i = 0; i < strspn(name, \"value0123456789\"); i++)"
  - pass: fold
    function: hash_name
    old: "hash * 33 + name[i];"
    code: "(hash * 33 + name[i]) % (1000003 + i) % (77777 + i);"
  - pass: fold
    function: verify_node
    before: "    if (node->left >= index"
    code: "for (int i = index > 20 ? index - 20 : 0; i < index; i++) if (graph->nodes[i].left >= i) abort();"
  - pass: dce
    function: depth_of
    old: "depth < 3"
    code: "depth < 30"
  - pass: cse
    function: hash_node
    before: "    hash = mix(mix(hash, node->left)"
    code: "for (size_t i = 0; i < sizeof node->name * (node->opcode == LOAD); i++) hash = hash * 31 + node->name[i];"

more calls:
  - pass: fold
    function: hash_name
    before: "        verify_node(graph, i);\n    }\n}"
    code: "for (int n = 0; n < 3; n++)"
  - pass: dce
    function: depth_of
    old: "        node->value += depth_of(graph, i) == 0;"
    code: "        for (int j = i; j >= 0 && j > i - 10; j--) node->value += depth_of(graph, j) == 0;"
  - pass: cse
    function: nodes_equal
    before: "    size_t slot = hash_node(node) % table->size;"
    code: "for (int i = index > 30 ? index - 30 : 0; i < index; i++) if (nodes_equal(&graph->nodes[i], node)) table->slots[0] += 0 * rand();"
  - pass: dce
    function: is_used
    old: "!is_used(graph, i);"
    code: "!is_used(graph, i) && !(i > 0 && is_used(graph, i - 1) && is_used(graph, i / 2));"
  - pass: cse
    function: hash_name
    before: "    size_t slot = hash_node(node) % table->size;"
    code: "if (hash_name(node->name) == hash_name(graph->nodes[index / 2].name + 1)) abort();"

a lost early exit:
  - pass: dce
    function: is_used
    old: "        if (found)\n            break;\n"
    code: ""
  - pass: dce
    function: is_used
    old: " && user <= index + 24"
    code: ""
  - pass: cse
    function: nodes_equal
    old: "    if (a->opcode != b->opcode || a->value != b->value)\n        return false;\n    bool same_name = a->opcode != LOAD || strcmp(a->name, b->name) == 0;"
    code: "    bool same_name = (strcoll(a->name, b->name) == 0) | (a->opcode != LOAD);\n    same_name &= a->opcode == b->opcode;"
  - pass: cse
    function: hash_name
    old: "node->opcode == LOAD ? mix(hash, hash_name(node->name)) : hash;"
    code: "mix(hash, hash_name(node->name));"
  - pass: schedule
    function: "analysis::pressure<4>"
    old: "std::max(index - Width, 0)"
    code: "index / 2"

a new allocation:
  - pass: cse
    function: table_intern
    before: "    size_t slot = hash_node(node) % table->size;"
    code: "Node *volatile copy = malloc(sizeof *copy); *copy = *node; free(copy);"
  - pass: fold
    function: try_fold
    before: "    if (!is_binary(node))"
    code: "char *volatile name = strdup(node->name); free(name);"
  - pass: dce
    function: dce
    before: "        node->value += depth_of(graph, i) == 0;"
    code: "int *volatile users = calloc(64, sizeof(int)); free(users);"
  - pass: schedule
    function: "analysis::Ranker::rank"
    old: "        return opcodes.add(node.opcode) % 7;"
    code: "        return opcodes.add(node.opcode) % 7 + (std::string(\"a name that is long: \") + node.name).find(\"e1\");"
  - pass: fold
    function: verify_node
    before: "    if (node->left >= index"
    code: "void *volatile text = realloc(malloc(20), 400); free(text);"

inlined code:
  - pass: cse
    function: mix
    before: "    return (hash ^ value) *"
    code: "for (int i = 0; i < 6; i++) hash = hash * 31 + (hash >> 11);"
  - pass: fold
    function: evaluate
    before: "    return (opcode == ADD"
    code: "for (volatile int i = 0; i < 150; i++);"
  - pass: cse
    function: forward
    before: "    node->left = node->left < 0"
    code: "for (int i = node->left; i > 0 && i > node->left - 12; i--) node->is_dead |= leaders[i] < 0;"
  - pass: fold
    function: is_binary
    before: "    return node->opcode == ADD ||"
    code: "for (volatile int i = 0; i < 8; i++);"
  - pass: fold
    function: try_fold
    before: "    node->opcode = CONSTANT;"
    code: "for (int i = 0; i < graph->count / 8; i++) node->is_dead |= graph->nodes[i].left == -2;"

C++ templates:
  - pass: schedule
    function: "analysis::Worklist<int>::push"
    before: "        items.push_back(item);"
    code: "if (std::find(items.begin(), items.end(), item) == items.end())"
  - pass: schedule
    function: "analysis::Worklist<int>::pop"
    old: "        items.pop_back();"
    code: "        items.erase(std::remove(items.begin(), items.end(), item), items.end());"
  - pass: schedule
    function: "analysis::Counter<int>::add"
    old: "        return ++counts[key];"
    code: "        auto copy = counts;\n        ++copy[key];\n        counts = copy;\n        return counts[key];"
  - pass: schedule
    function: "analysis::pressure<4>"
    before: "    return live;"
    code: "std::vector<long> recent(24, live);\n    std::sort(recent.begin(), recent.end(), [](long a, long b) { return a > b; });\n    live = recent[0];"
  - pass: schedule
    function: "analysis::Worklist<int>::push"
    before: "        items.push_back(item);"
    code: "items.shrink_to_fit();\n        std::reverse(items.begin() + items.size() * 9 / 10, items.end());"
