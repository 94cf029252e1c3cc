// A program that has nothing to do with CUDA. It prints "unharmed" if the dynamic loader behaves as it should.
//
// Built with -DPLUGIN it is a library that the program loads privately. That library can find its own symbols
// with RTLD_DEFAULT, and cannot with RTLD_NEXT, only if dlsym knows who is calling.
#include <dlfcn.h>
#include <stdio.h>

#ifdef PLUGIN

const char *look_around(void);

const char *look_around(void) {
    if (!dlsym(RTLD_DEFAULT, "look_around")) return "RTLD_DEFAULT lost the caller's scope";
    if (dlsym(RTLD_NEXT, "look_around")) return "RTLD_NEXT did not start after the caller";
    if (!dlsym(RTLD_NEXT, "cos")) return "RTLD_NEXT missed the caller's own dependency";
    return NULL;
}

#else

static const char *check(const char *plugin) {
    if (dlsym(RTLD_DEFAULT, "cuInit") || !dlerror()) return "CUDA seems to be there";
    if (dlsym(RTLD_DEFAULT, "nvmlDeviceGetMemoryInfo") || !dlerror()) return "NVML seems to be there";
    if (!dlsym(RTLD_DEFAULT, "cuserid") || dlerror()) return "a name that only looks like CUDA's was lost";
    void *library = dlopen(plugin, RTLD_NOW | RTLD_LOCAL);
    if (!library) return dlerror();
    const char *(*look_around)(void) = dlsym(library, "look_around");
    return look_around();
}

int main(int count, char **arguments) {
    const char *harm = count > 1 ? check(arguments[1]) : NULL;
    puts(harm ? harm : "unharmed");
    return harm != NULL;
}

#endif
