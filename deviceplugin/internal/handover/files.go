package handover

import (
	"debug/elf"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/kerf-sh/kerf/deviceplugin/internal/cards"
	"github.com/kerf-sh/kerf/internal/gpu/installation"
)

const smiPath, cardNodePrefix = "/usr/bin/nvidia-smi", "/dev/nvidia"

// driverFiles are the device nodes and the libraries that a container needs, where no toolkit brings them.
type driverFiles struct {
	host        installation.Host
	driver, dev installation.Root
	// cards maps UUIDs to device nodes.
	cards map[string]string
	// err says why no card can be handed over.
	err error
}

func findDriverFiles(host installation.Host, driver installation.Root, known []cards.Card) driverFiles {
	files := driverFiles{host: host, driver: driver, dev: host.Devices(driver), cards: map[string]string{}}
	for _, card := range known {
		if card.Minor != nil && !card.Gone {
			files.cards[card.UUID] = fmt.Sprint(cardNodePrefix, *card.Minor)
		}
	}
	return files
}

// check names a device node that CUDA needs for these cards, and that the node lacks.
func (f driverFiles) check(uuids ...string) error {
	if f.err != nil {
		return f.err
	}
	needed := []string{"/dev/nvidiactl", "/dev/nvidia-uvm"}
	for _, uuid := range uuids {
		if f.cards[uuid] == "" {
			return fmt.Errorf("the driver names no device node for %s", uuid)
		}
		needed = append(needed, f.cards[uuid])
	}
	for _, name := range needed {
		if !f.dev.Has(name) {
			return fmt.Errorf("the node has no %s (`nvidia-smi` and `nvidia-modprobe -u -c 0` make the device nodes)", name)
		}
	}
	return nil
}

func (f driverFiles) devices(uuids []string) (devices []*pluginapi.DeviceSpec) {
	names := []string{"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools", "/dev/nvidia-modeset"}
	for _, uuid := range uuids {
		names = append(names, f.cards[uuid])
	}
	for _, name := range names {
		if node, found := f.dev.Find(name); found {
			devices = append(devices, &pluginapi.DeviceSpec{ContainerPath: name, HostPath: f.host.Inside(node), Permissions: "rwm"})
		}
	}
	return devices
}

func (f driverFiles) mounts() (mounts []*pluginapi.Mount) {
	add := func(file, at string) {
		mounts = append(mounts, &pluginapi.Mount{HostPath: f.host.Inside(file), ContainerPath: at, ReadOnly: true})
	}
	// Nothing updates the container's ld.so.cache, but Debian's loader looks in the first of these with none, and Red Hat's in the second.
	libraries := f.libraries()
	for _, dir := range []string{"/usr/lib", "/usr/lib64"} {
		for _, name := range slices.Sorted(maps.Keys(libraries)) {
			add(libraries[name], path.Join(dir, name))
		}
	}
	if smi, found := f.driver.SMI(); found {
		add(smi, smiPath)
	}
	// Images made for GKE expect what its own plugin mounts.
	if f.host.Inside(string(f.driver)) == installation.GKEFolder {
		add(string(f.driver), "/usr/local/nvidia")
		if vulkan, found := f.driver.Find("vulkan/icd.d"); found {
			add(vulkan, "/etc/vulkan/icd.d")
		}
	}
	return mounts
}

// libraries maps the name by which programs load each of the driver's libraries to its file.
func (f driverFiles) libraries() map[string]string {
	nvml, _ := f.driver.NVML()
	_, release, _ := strings.Cut(filepath.Base(nvml), ".so.")
	libraries := map[string]string{}
	for _, dir := range f.driver.LibraryDirs() {
		for _, pattern := range []string{"libcuda*.so.", "libnv*.so."} {
			files, _ := filepath.Glob(filepath.Join(dir, pattern+release))
			for _, file := range files {
				name := soname(file)
				if name == "" || libraries[name] != "" {
					continue
				}
				// The kubelet keeps the answer for the pod's life, and only the link outlasts an upgrade of the driver.
				if link := filepath.Join(dir, name); f.driver.Has(f.driver.Inside(link)) && f.driver == f.host.Root {
					file = link
				}
				libraries[name] = file
			}
		}
	}
	return libraries
}

// soname is empty for a file that is no 64-bit library.
func soname(file string) string {
	library, err := elf.Open(file)
	if err != nil {
		return ""
	}
	defer library.Close()
	if names, _ := library.DynString(elf.DT_SONAME); len(names) > 0 && library.Class == elf.ELFCLASS64 {
		return filepath.Base(names[0])
	}
	return ""
}
