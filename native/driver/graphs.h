// Makes a graph's kernels ready to print, and has the runtime tell its replays apart.
#pragma once
#include "functions.h"

namespace kernelpad {

static std::map<Handle, Graph> &graphs = *new std::map<Handle, Graph>;

// The start of CUDA_KERNEL_NODE_PARAMS, and what its second version adds.
struct KernelNode {
    Handle function;
    unsigned sidesAndSharedBytes[7];
    void *arguments, *extra;
    Handle kernel, context;
};

KERNELPAD_REAL(graphNodes, cuGraphGetNodes, (Handle, Handle *, size_t *))
KERNELPAD_REAL(nodeType, cuGraphNodeGetType, (Handle, int *))
KERNELPAD_REAL(childGraph, cuGraphChildGraphNodeGetGraph, (Handle, Handle *))
KERNELPAD_REAL(kernelNode, cuGraphKernelNodeGetParams_v2, (Handle, KernelNode *))
KERNELPAD_REAL(olderKernelNode, cuGraphKernelNodeGetParams, (Handle, KernelNode *))

// Returns whether the graph may print.
inline bool prepareKernelsOf(Handle graph)
{
    const int kernelType = 0, childType = 4, conditionalType = 13;  // from CUgraphNodeType
    size_t count = 0;
    if (!graph || graphNodes(graph, 0, &count) || !count) return false;
    std::vector<Handle> nodes(count);
    if (graphNodes(graph, &nodes[0], &count)) return false;
    bool mayPrint = false;
    for (size_t i = 0; i < count; i++) {
        int type = -1;
        KernelNode node = KernelNode();
        Handle child;
        nodeType(nodes[i], &type);
        if (type == kernelType && !(kernelNode ? kernelNode : olderKernelNode)(nodes[i], &node))
            mayPrint |= prepare(node.function ? node.function : node.kernel).mayPrint;
        if (type == childType && !childGraph(nodes[i], &child)) mayPrint |= prepareKernelsOf(child);
        // The driver does not list the body of a conditional node.
        mayPrint |= type == conditionalType;
    }
    return mayPrint;
}

typedef int (*Instantiate)(Handle *, Handle, void *, void *, void *);

inline int instantiate(Instantiate real, Handle *instance, Handle graph, void *a, void *b, void *c)
{
    Graph noted;
    const bool mayPrint = prepareKernelsOf(graph);
    if (mayPrint) services->beginGraph(&noted);
    const int result = real(instance, graph, a, b, c);
    const bool isKnown = mayPrint && services->endGraph(&noted, result);
    if (result) return result;
    Guard guard;
    graphs.erase(*instance);
    if (isKnown) graphs[*instance] = noted;
    return 0;
}

// They differ only in up to three more arguments, which all travel in registers.
#define KERNELPAD_INSTANTIATE(name)                                                                            \
    KERNELPAD_HOOK(name, (Handle *instance, Handle graph, void *a, void *b, void *c), (instance, graph, a, b, c), \
                   return instantiate(real, instance, graph, a, b, c))
KERNELPAD_INSTANTIATE(cuGraphInstantiate)
KERNELPAD_INSTANTIATE(cuGraphInstantiate_v2)
KERNELPAD_INSTANTIATE(cuGraphInstantiateWithFlags)
KERNELPAD_INSTANTIATE(cuGraphInstantiateWithParams)
KERNELPAD_INSTANTIATE(cuGraphInstantiateWithParams_ptsz)

// CUDA lets only one thread at a time use an instance, so the result needs no guard.
inline Graph *graphOf(Handle instance)
{
    Guard guard;
    return graphs.count(instance) ? &graphs[instance] : 0;
}

KERNELPAD_HOOK_BOTH(cuGraphLaunch, _ptsz, (Handle instance, Handle stream), (instance, stream),
                    Graph *graph = graphOf(instance);
                    const Handle named = streamOf(stream, perThread);
                    const bool isMarked = services->beginReplay(graph, named);
                    const int result = real(instance, stream);
                    if (isMarked) services->endReplay(graph, named);
                    return result)

KERNELPAD_HOOK(cuGraphExecDestroy, (Handle instance), (instance),
               if (Graph *graph = graphOf(instance)) {
                   services->removeGraph(graph);
                   Guard guard;
                   graphs.erase(instance);
               }
               return real(instance))

}  // namespace kernelpad
