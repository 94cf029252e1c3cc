// Graphs. A device's graph memory grows, at upload or launch, to the most that any graph has live at once.
#include "../src/numbers.h"
#include "objects.h"

static uint64_t reserved[MAX_DEVICES];

struct object *graph_add(struct object *graph, CUgraphNodeType type, struct device *device, uint64_t bytes) {
    struct object *node = object_new(NODE, NULL, NULL, bytes);
    node->device = device;
    node->node.type = type;
    *(graph->graph.last ? &graph->graph.last->node.next : &graph->graph.first) = node;
    graph->graph.last = node;
    graph->graph.live += bytes;
    graph->graph.footprint = MAX(graph->graph.footprint, graph->graph.live);
    return node;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    REQUIRE(OBJECT(graph, GRAPH), CUDA_ERROR_INVALID_VALUE);
    size_t found = 0;
    for (struct object *node = OBJECT(graph, GRAPH)->graph.first; node && (!nodes || found < *count); node = node->node.next) {
        if (nodes) nodes[found] = (CUgraphNode)node;
        found++;
    }
    *count = found;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
    REQUIRE(OBJECT(node, NODE), CUDA_ERROR_INVALID_VALUE);
    *type = OBJECT(node, NODE)->node.type;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode handle, CUDA_MEM_ALLOC_NODE_PARAMS *parameters) {
    const struct object *node = OBJECT(handle, NODE);
    REQUIRE(node && node->node.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC, CUDA_ERROR_INVALID_VALUE);
    CUmemLocation location = {CU_MEM_LOCATION_TYPE_DEVICE, (int)(node->device - devices)};
    *parameters = (CUDA_MEM_ALLOC_NODE_PARAMS){.poolProps.location = location, .bytesize = node->bytes};
    return CUDA_SUCCESS;
}

// The stand-in's graphs have no children.
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *graph) { return CUDA_ERROR_INVALID_VALUE; }

CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags) {
    REQUIRE(handle && OBJECT(graph, GRAPH), CUDA_ERROR_INVALID_VALUE);
    struct object *executable = object_new(EXECUTABLE, NULL, current_context, 0);
    executable->graph = OBJECT(graph, GRAPH)->graph;
    *handle = (CUgraphExec)executable;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *handle, CUgraph graph, CUgraphNode *bad_node, char *log, size_t size) {
    return cuGraphInstantiateWithFlags(handle, graph, 0);
}

CUresult cuGraphInstantiate_v2(CUgraphExec *handle, CUgraph graph, CUgraphNode *bad_node, char *log, size_t size) {
    return cuGraphInstantiateWithFlags(handle, graph, 0);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *handle, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *options) {
    REQUIRE(options, CUDA_ERROR_INVALID_VALUE);
    CUresult result = cuGraphInstantiateWithFlags(handle, graph, 0);
    bool upload = result == CUDA_SUCCESS && options->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    return upload ? cuGraphUpload(*handle, options->hUploadStream) : result;
}

CUresult cuGraphInstantiateWithParams_ptsz(CUgraphExec *handle, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *options) {
    return cuGraphInstantiateWithParams(handle, graph, options);
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
    REQUIRE(OBJECT(handle, EXECUTABLE), CUDA_ERROR_INVALID_VALUE);
    object_free(OBJECT(handle, EXECUTABLE));
    return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream stream_handle) {
    LOCKED;
    struct object *executable = OBJECT(handle, EXECUTABLE), *stream = stream_of(stream_handle);
    REQUIRE(executable && stream, CUDA_ERROR_INVALID_VALUE);
    uint64_t growth = minus(executable->graph.footprint, reserved[stream->device - devices]);
    REQUIRE(growth == 0 || device_take(stream->device, growth), CUDA_ERROR_OUT_OF_MEMORY);
    reserved[stream->device - devices] += growth;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
    CUresult result = cuGraphUpload(handle, stream);
    if (result == CUDA_SUCCESS) device_submit(stream_of(stream)->device, OBJECT(handle, EXECUTABLE)->graph.duration);
    return result;
}

CUresult cuGraphUpload_ptsz(CUgraphExec handle, CUstream stream) { return cuGraphUpload(handle, ptsz(stream)); }
CUresult cuGraphLaunch_ptsz(CUgraphExec handle, CUstream stream) { return cuGraphLaunch(handle, ptsz(stream)); }

CUresult cuDeviceGetGraphMemAttribute(CUdevice ordinal, CUgraphMem_attribute attribute, void *value) {
    LOCKED;
    REQUIRE(device_of(ordinal) && attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, CUDA_ERROR_INVALID_VALUE);
    *(cuuint64_t *)value = reserved[ordinal];
    return CUDA_SUCCESS;
}

CUresult cuDeviceGraphMemTrim(CUdevice ordinal) {
    LOCKED;
    REQUIRE(device_of(ordinal), CUDA_ERROR_INVALID_DEVICE);
    if (!device_idle(&devices[ordinal])) return CUDA_SUCCESS;
    device_give(&devices[ordinal], reserved[ordinal]);
    reserved[ordinal] = 0;
    return CUDA_SUCCESS;
}
