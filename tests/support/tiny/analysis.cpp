#include "tiny.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace analysis
{

template <typename T> class Worklist
{
  public:
    void push(T item)
    {
        items.push_back(item);
    }

    T pop()
    {
        T item = items.back();
        items.pop_back();
        return item;
    }

    bool empty() const
    {
        return items.empty();
    }

  private:
    std::vector<T> items;
};

template <typename Key> struct Counter {
    int add(const Key &key)
    {
        return ++counts[key];
    }

    std::map<Key, int> counts;
};

template <int Width> long pressure(const Graph &graph, int index)
{
    long live = 0;
    for (int i = std::max(index - Width, 0); i < index; i++)
        live += !graph.nodes[i].is_dead;
    return live;
}

namespace
{
struct Ranker {
    long rank(const Node &node)
    {
        return opcodes.add(node.opcode) % 7;
    }

    Counter<int> opcodes;
};
} // namespace

} // namespace analysis

void schedule(Graph *graph)
{
    analysis::Worklist<int> ready;
    for (int i = 0; i < graph->count; i++)
        ready.push(i);
    analysis::Ranker ranker;
    while (!ready.empty()) {
        int index = ready.pop();
        Node &node = graph->nodes[index];
        node.value += ranker.rank(node) + analysis::pressure<4>(*graph, index);
    }
}
