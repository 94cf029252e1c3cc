// Arrays are charged for their elements. The driver does not tell its padding, so the node measures that.
#include "charge.h"
#include "numbers.h"
#include "process.h"

// By CUarray_format. Video formats, and any that are new, are taken as one byte for each channel.
static uint64_t element_bits(unsigned format, uint64_t channels) {
    switch (format) {
    case 0x02: case 0x09: case 0x10: // 16-bit integers and halves
    case 0xc3 ... 0xc5: case 0xc9 ... 0xcb: // normalised 16-bit integers
        return 16 * channels;
    case 0x03: case 0x0a: case 0x20: // 32-bit integers and floats
        return 32 * channels;
    case 0x91: case 0x92: case 0x97: case 0x98: // BC1 and BC4
        return 4;
    case 0x93 ... 0x96: case 0x99 ... 0x9e: // the other block-compressed formats
        return 8;
    default:
        return 8 * channels;
    }
}

static uint64_t array_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels) {
    // Their memory comes later, from cuMemCreate.
    if (shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) return 0;
    bool layered = shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    uint64_t elements = 0;
    for (unsigned level = 0; level < CLAMP(levels, 1, 32); level++) {
        uint64_t area = times(MAX(shape->Width >> level, 1), MAX(shape->Height >> level, 1));
        elements = plus(elements, times(area, MAX(layered ? shape->Depth : shape->Depth >> level, 1)));
    }
    return times(elements, element_bits(shape->Format, shape->NumChannels)) / 8;
}

CUresult cuArrayCreate_v2(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape) {
    ENTER();
    if (!array || !shape) return driver.cuArrayCreate_v2(array, shape);
    CUDA_ARRAY3D_DESCRIPTOR flat = {shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0};
    struct record *record;
    CUresult result = charge_context(&record, ARRAY, array_bytes(&flat, 1));
    if (result != CUDA_SUCCESS) return result;
    result = driver.cuArrayCreate_v2(array, shape);
    return charge_finish(record, result, (uintptr_t)*array);
}

CUresult cuArray3DCreate_v2(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    ENTER();
    if (!array || !shape) return driver.cuArray3DCreate_v2(array, shape);
    struct record *record;
    CUresult result = charge_context(&record, ARRAY, array_bytes(shape, 1));
    if (result != CUDA_SUCCESS) return result;
    result = driver.cuArray3DCreate_v2(array, shape);
    return charge_finish(record, result, (uintptr_t)*array);
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels) {
    ENTER();
    if (!array || !shape) return driver.cuMipmappedArrayCreate(array, shape, levels);
    struct record *record;
    CUresult result = charge_context(&record, MIPMAP, array_bytes(shape, levels));
    if (result != CUDA_SUCCESS) return result;
    result = driver.cuMipmappedArrayCreate(array, shape, levels);
    return charge_finish(record, result, (uintptr_t)*array);
}

CUresult cuArrayDestroy(CUarray array) {
    ENTER();
    struct record *record = release_begin(ARRAY, (uintptr_t)array);
    return release_finish(record, driver.cuArrayDestroy(array));
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
    ENTER();
    struct record *record = release_begin(MIPMAP, (uintptr_t)array);
    return release_finish(record, driver.cuMipmappedArrayDestroy(array));
}
