package attribution

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	trainUID = "0b6c1a52-7e1f-4c0e-9d55-3f1c2a9b8e10"
	soloUID  = "77aa1a52-7e1f-4c0e-9d55-3f1c2a9b8e77"
	etcdHash = "5d1f0e6a3b2c4d5e6f708192a3b4c5d6"
)

// spell fills in a cgroup file's placeholders.
func spell(file string) string {
	return strings.NewReplacer(
		"{uid}", trainUID, "{u_id}", strings.ReplaceAll(trainUID, "-", "_"), "{solo}", soloUID, "{hash}", etcdHash,
		"{id}", strings.Repeat("a1", 32), "{init}", strings.Repeat("b2", 32), "{new}", strings.Repeat("c3", 32),
	).Replace(file)
}

func pods() []*corev1.Pod {
	one := corev1.PodSpec{Containers: []corev1.Container{{Name: "only"}}}
	return []*corev1.Pod{
		{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "train", UID: trainUID},
			Spec:       corev1.PodSpec{InitContainers: []corev1.Container{{Name: "warm"}}, Containers: []corev1.Container{{Name: "main"}}},
			Status: corev1.PodStatus{
				InitContainerStatuses: []corev1.ContainerStatus{{Name: "warm", ContainerID: spell("containerd://{init}")}},
				ContainerStatuses:     []corev1.ContainerStatus{{Name: "main", ContainerID: spell("cri-o://{id}")}},
			},
		},
		{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "solo", UID: soloUID}, Spec: one},
		{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "static", UID: "mirror",
			Annotations: map[string]string{corev1.MirrorPodAnnotationKey: etcdHash}}, Spec: one},
	}
}

func layouts() []struct{ name, file, want string } {
	return []struct{ name, file, want string }{
		{"v1 cgroupfs", "12:misc:/\n4:cpu,cpuacct:/kubepods/burstable/pod{uid}/{id}\n0::/\n", "train/main"},
		{"v1 systemd", "3:memory:/kubepods.slice/kubepods-pod{u_id}.slice/docker-{id}.scope\n", "train/main"},
		{"v2 cgroupfs", "0::/kubepods/pod{uid}/{id}\n", "train/main"},
		{"v2 systemd", "0::/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod{u_id}.slice/cri-containerd-{id}.scope\n", "train/main"},
		{"CRI-O with crun", "0::/kubepods.slice/kubepods-pod{u_id}.slice/crio-{id}.scope/container\n", "train/main"},
		{"CRI-O on cgroupfs", "0::/kubepods/besteffort/pod{uid}/crio-{id}\n", "train/main"},
		{"mismatched drivers", "5:pids:/system.slice/containerd.service/kubepods-burstable-pod{u_id}.slice:cri-containerd:{id}\n", "train/main"},
		{"kind", "0::/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{u_id}.slice/cri-containerd-{id}.scope\n", "train/main"},
		{"seen from a cgroup namespace", "0::/../../pod{uid}/{id}\n", "train/main"},
		{"a node inside another cluster's pod", "0::/kubepods/podf00d/{new}/kubepods/pod{uid}/{id}\n", "train/main"},
		{"a container that names a child after its neighbour", "0::/kubepods/pod{solo}/{new}/pod{uid}/{id}\n", "solo/only"},
		{"an init container", "0::/kubepods/pod{uid}/{init}\n", "train/warm"},
		{"an unreported container among several", "0::/kubepods/pod{uid}/{new}\n", "train/"},
		{"an unreported only container", "0::/kubepods/pod{solo}/{new}\n", "solo/only"},
		{"another pod's container ID", "0::/kubepods/pod{solo}/{id}\n", "solo/only"},
		{"a static pod", "0::/kubepods/burstable/pod{hash}/{new}\n", "static/only"},
		{"a host service", "0::/system.slice/podman.service\n", ""},
		{"a plain Docker container", "0::/system.slice/docker-{id}.scope\n", ""},
		{"an unknown pod", "0::/kubepods/podf00d/{new}\n", ""},
		{"an empty file", "", ""},
	}
}

func TestFindsTheOwnerInEveryCgroupLayout(t *testing.T) {
	for _, layout := range layouts() {
		t.Run(layout.name, func(t *testing.T) {
			root := t.TempDir()
			require.NoError(t, os.Mkdir(filepath.Join(root, "42"), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(root, "42", "cgroup"), []byte(spell(layout.file)), 0o600))
			owner, err := NewIndex(root, pods()).Owner(42)
			if layout.want == "" {
				require.ErrorIs(t, err, ErrNoPod)
				return
			}
			require.NoError(t, err)
			require.Equal(t, "ml/"+layout.want, owner.Namespace+"/"+owner.Pod+"/"+owner.Container)
		})
	}
}

func TestTellsAnEndedProcessFromOneInNoPod(t *testing.T) {
	_, err := NewIndex(t.TempDir(), pods()).Owner(42)
	require.ErrorIs(t, err, ErrNoProcess)
}

func FuzzPlaces(f *testing.F) {
	for _, layout := range layouts() {
		f.Add(spell(layout.file))
	}
	f.Fuzz(func(t *testing.T, file string) {
		for place := range places(file) {
			require.NotEmpty(t, place.podUID)
			require.Contains(t, file, place.containerID)
			require.NotContains(t, string(place.podUID)+place.containerID, "/")
		}
	})
}
