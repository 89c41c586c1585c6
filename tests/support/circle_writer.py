"""Writes small Circle and TFLite models with Google's FlatBuffers library."""

import flatbuffers

ADD, CONV_2D, DEPTHWISE_CONV_2D, CUSTOM, ADD_N, GELU, INSTANCE_NORM = 0, 3, 4, 32, 106, 150, -2
FLOAT32, UINT8, UINT4 = 0, 3, -1


def tensor(name, shape=(), kind=FLOAT32, data=b"", signature=None, variable=False):
    return name, shape, kind, data, signature, variable


def operator(code, inputs=(), version=1, custom=None):
    return code, inputs, version, custom


class Writer(flatbuffers.Builder):
    def vector(self, items, kind="UOffsetTRelative"):
        self.StartVector(4, len(items), 4)
        for item in reversed(items):
            getattr(self, "Prepend" + kind)(item)
        return self.EndVector()

    def table(self, offsets, scalars=()):
        self.StartObject(9)
        for field, offset in offsets.items():
            self.PrependUOffsetTRelativeSlot(field, offset, 0)
        for field, kind, value, default in scalars:
            getattr(self, f"Prepend{kind}Slot")(field, value, default)
        return self.EndObject()

    def finish(self, root, mark=b"CIR0"):
        self.Finish(self.table(root), mark)
        return bytes(self.Output())


def model(*graphs, mark=b"CIR0"):
    """Each graph is a list of tensors and a list of operators."""
    out = Writer(0)
    description = out.CreateString("abc")  # ends the file, with no padding
    buffers, codes = [out.table({})], []

    def write_tensor(name, shape, kind, data, signature, variable):
        buffers.append(out.table({0: out.CreateByteVector(data)}))
        offsets = {0: out.vector(shape, "Int32"), 3: out.CreateString(name)}
        if signature:
            offsets[7] = out.vector(signature, "Int32")
        buffer = len(buffers) - 1
        return out.table(
            offsets, [(1, "Int8", kind, 0), (2, "Uint32", buffer, 0), (5, "Bool", variable, 0)]
        )

    def write_operator(code, inputs, version, custom):
        # Circle's own codes stand in the short field alone.
        scalars = [(0, "Int8", min(code, 127), 0), (3, "Int32", max(code, 0), 0)]
        name = {1: out.CreateString(custom)} if custom else {}
        codes.append(out.table(name, [*scalars, (2, "Int32", version, 1)]))
        return out.table({1: out.vector(inputs, "Int32")}, [(0, "Uint32", len(codes) - 1, 0)])

    def write_graph(tensors, operators):
        written = out.vector([write_tensor(*one) for one in tensors])
        return out.table({0: written, 3: out.vector([write_operator(*one) for one in operators])})

    subgraphs = out.vector([write_graph(*graph) for graph in graphs])
    root = {1: out.vector(codes), 2: subgraphs, 3: description, 4: out.vector(buffers)}
    return out.finish(root, mark)


def doubling(mark=b"CIR0"):
    """y = x + x on four floats, with all that a runtime asks for."""
    out = Writer(0)

    def numbers(*items):
        return out.vector(items, "Int32")

    tensors = [out.table({0: numbers(1, 4), 3: out.CreateString(name)}) for name in "xy"]
    add_options = (3, "Uint8", 11, 0)
    add = out.table({1: numbers(0, 0), 2: numbers(1), 4: out.table({})}, [add_options])
    graph = out.table({0: out.vector(tensors), 1: numbers(0), 2: numbers(1), 3: out.vector([add])})
    root = {1: out.vector([out.table({})]), 2: out.vector([graph]), 4: out.vector([out.table({})])}
    out.Finish(out.table(root, [(0, "Uint32", 3, 0)]), mark)
    return bytes(out.Output())
