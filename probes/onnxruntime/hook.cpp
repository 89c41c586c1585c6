// Marks ONNX Runtime's graph transformers by wrapping their virtual ApplyImpl. Its log cannot do
// that: most releases write a line only after each one, and before the graph is resolved.
#include "passwatch_probe.h"
#include "virtuals.h"

#include <string>

namespace
{

// How onnxruntime::GraphTransformer starts, with either of libstdc++'s strings.
struct Transformer {
    void *methods;
    const char *name;
};

// onnxruntime::Status. A destructor makes it come back through memory, as the real one does.
struct Status {
    void *error;
    ~Status()
    {
    }
};

bool counts;
bool is_resolving;
std::string transformers; // a line for each: its name, and 1 if it changed the graph

void begin(const std::string &name)
{
    if (counts)
        passwatch_pass_begin(name.c_str());
}

void end()
{
    if (counts)
        passwatch_pass_end();
}

// Nothing marks this, but a level repeats until nothing changes, so a transformer comes next.
void end_resolving()
{
    if (is_resolving)
        end();
    is_resolving = false;
}

Status apply(const Transformer *self, void *graph, bool &modified, int depth, const void *logger)
{
    auto original = reinterpret_cast<decltype(&apply)>(redirected_method(self));
    bool is_main_graph = depth == 0;
    if (is_main_graph) {
        end_resolving();
        begin(self->name);
    }
    Status status = original(self, graph, modified, depth, logger);
    // One that fails stays open, so that passwatch sees which it was.
    if (is_main_graph && !status.error) {
        end_resolving();
        end();
        transformers += self->name + std::string(modified ? "\t1\n" : "\t0\n");
        is_resolving = modified;
        if (is_resolving)
            begin(std::string("Resolve after ") + self->name);
    }
    return status;
}

} // namespace

extern "C" void passwatch_hook_install()
{
    redirect_pure_virtual("N11onnxruntime16GraphTransformerE", reinterpret_cast<void *>(apply));
}

extern "C" void passwatch_hook_start(bool with_counts)
{
    counts = with_counts;
    transformers.clear();
}

extern "C" const char *passwatch_hook_stop()
{
    end_resolving();
    return transformers.c_str();
}
