package handover

// A MIG instance reaches a container by its UUID, or as its card's device node and two capability nodes.
// The kubelet keeps an answer for the life of the pod, while an instance that is cut again after a reboot may be
// numbered anew. So what an answer names is checked and written again before each start.

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/NVIDIA/nvidia-container-toolkit/pkg/nvcdi/spec"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
	"tags.cncf.io/container-device-interface/pkg/parser"
	"tags.cncf.io/container-device-interface/specs-go"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/pools"
)

// Each container with instances has a CDI specification of its own, whose one device has their capability nodes.
const (
	instanceClass      = "mig"
	instanceSpecPrefix = specVendor + "-" + instanceClass + "_"
)

var instanceName = regexp.MustCompile(`MIG-[-0-9A-Za-z]+|^/dev/nvidia(-caps/nvidia-cap)?\d+$|^` + regexp.QuoteMeta(specVendor+"/"+instanceClass) + `=.*`)

// Instances are those of one container.
type Instances struct {
	Pod       types.UID
	Container string
	// Cards has the UUID of each instance's card.
	Cards []string
	Each  []gpu.Instance
}

func (i Instances) name() string { return string(i.Pod) + "_" + i.Container }

func (i Instances) device() string { return parser.QualifiedName(specVendor, instanceClass, i.name()) }

func (i Instances) uuids() (uuids []string) {
	for _, instance := range i.Each {
		uuids = append(uuids, instance.UUID)
	}
	return uuids
}

// AnswerInstances is Answer for instances. Renew must follow.
func (p Plan) AnswerInstances(pod *corev1.Pod, instances Instances) (answer *pluginapi.ContainerAllocateResponse, doubt string, err error) {
	answer = &pluginapi.ContainerAllocateResponse{Envs: map[string]string{envVisible: noCards}}
	chosen := p.choose(instances.Cards, pod)
	switch chosen.way {
	case ownCDI, pools.CDI: // The toolkit's specification lacks the instances that were cut after it.
		addCDIDevices(answer, instances.Cards, ownDevice)
		answer.CdiDevices = append(answer.CdiDevices, &pluginapi.CDIDevice{Name: instances.device()})
		if chosen.way == ownCDI && p.runtime == nil {
			p.nameToRuntime(answer, instances.uuids(), p.toolkit.way())
		}
	case pools.Env, pools.VolumeMounts:
		p.nameToRuntime(answer, instances.uuids(), chosen.way)
	case pools.Devices:
		answer.Devices, answer.Mounts = p.files.devices(instances.Cards), p.files.mounts()
		var nodes []*specs.DeviceNode
		nodes, err = p.files.capabilities(instances)
		for _, node := range nodes {
			answer.Devices = append(answer.Devices, &pluginapi.DeviceSpec{ContainerPath: node.Path, HostPath: p.nodeFile(node), Permissions: "rwm"})
		}
	}
	return answer, p.doubt(chosen, pod), err
}

// NamesIn returns all by which an answer of AnswerInstances leads to instances.
func NamesIn(answer *pluginapi.ContainerAllocateResponse) (names []string) {
	texts := []string{answer.GetEnvs()[envVisible]}
	for _, device := range answer.GetCdiDevices() {
		texts = append(texts, device.GetName())
	}
	for _, device := range answer.GetDevices() {
		texts = append(texts, device.GetContainerPath())
	}
	for _, mount := range answer.GetMounts() {
		texts = append(texts, mount.GetContainerPath())
	}
	for _, text := range texts {
		names = append(names, instanceName.FindAllString(text, -1)...)
	}
	return names
}

// Renew makes the names from NamesIn lead to these instances, or says why they cannot.
func (p Plan) Renew(names []string, instances Instances) error {
	right := append(instances.uuids(), instances.device())
	for _, card := range instances.Cards {
		right = append(right, p.files.cards[card])
	}
	asNodes := slices.ContainsFunc(names, func(name string) bool { return path.Dir(name) == capabilitiesDir })
	asSpec := slices.Contains(names, instances.device())
	var nodes []*specs.DeviceNode
	if asNodes || asSpec {
		var err error
		if nodes, err = p.files.capabilities(instances); err != nil {
			return err
		}
	}
	for _, node := range nodes {
		right = append(right, node.Path)
	}
	for _, name := range names {
		if !slices.Contains(right, name) {
			return fmt.Errorf("its instance has been cut again, and %s no longer leads to it: delete the pod, and create it again", name)
		}
	}
	if asSpec {
		return p.writeSpec(instances, nodes)
	}
	return p.makeNodes(nodes)
}

// writeSpec gives the nodes by number, since the host has a capability's node only once some program has made it.
func (p Plan) writeSpec(instances Instances, nodes []*specs.DeviceNode) error {
	if why := p.whyNoSpec(instances.Cards); why != "" {
		return errors.New(why)
	}
	made, err := spec.New(spec.WithVendor(specVendor), spec.WithClass(instanceClass),
		spec.WithDeviceSpecs([]specs.Device{{Name: instances.name(), ContainerEdits: specs.ContainerEdits{DeviceNodes: nodes}}}))
	if err != nil {
		return err
	}
	return made.Save(filepath.Join(p.cdiDirs[len(p.cdiDirs)-1], instanceSpecPrefix+instances.name()+".json"))
}

// instanceFault is Fault for a card in MIG mode, under the ways for which Kerf names the capability nodes itself.
func (p Plan) instanceFault(uuid string) string {
	way := p.choose([]string{uuid}, &corev1.Pod{}).way
	if why := p.whyNoSpec([]string{uuid}); way == pools.CDI && why != "" {
		return "instances need Kerf's own CDI specification, but " + why
	}
	if (way == pools.CDI || way == ownCDI || way == pools.Devices) && p.files.err == nil && !p.files.host.Has(capabilityMinors) {
		return "the node has no " + capabilityMinors + ", which names the device nodes of instances"
	}
	return ""
}

// SweepSpecs removes the specifications of the pods that have gone.
func SweepSpecs(cdiDirs []string, gone func(types.UID) bool) (err error) {
	for _, dir := range cdiDirs[max(0, len(cdiDirs)-1):] {
		files, _ := os.ReadDir(dir) // With no folder there is nothing to remove.
		for _, file := range files {
			name, isOwn := strings.CutPrefix(file.Name(), instanceSpecPrefix)
			if pod, _, _ := strings.Cut(name, "_"); isOwn && gone(types.UID(pod)) {
				err = errors.Join(err, os.Remove(filepath.Join(dir, file.Name())))
			}
		}
	}
	return err
}
