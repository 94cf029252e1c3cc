package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
)

const driver = "disk.example.com"

func mounts(claim string) podOption {
	return func(pod *corev1.Pod) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
			Name: claim, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}},
		})
	}
}

func (c *cluster) claim(name, class string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{Requests: quantities("storage", "1Gi")},
	}}
	c.create(claim)
	return claim
}

// lateClaim makes one whose class waits for the first consumer.
func (c *cluster) lateClaim(name string) *corev1.PersistentVolumeClaim {
	c.create(&storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "late"}, Provisioner: driver, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	})
	return c.claim(name, "late")
}

// provision does the work of a CSI driver and the volume controller: it binds the claim to a new volume on one node.
func (c *cluster) provision(claim *corev1.PersistentVolumeClaim, node string) {
	name := claim.Namespace + "-" + claim.Name
	c.create(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
		ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}}}},
	}})
	c.patch(claim, `{"metadata":{"annotations":{"pv.kubernetes.io/bind-completed":"yes"}},"spec":{"volumeName":"`+name+`"}}`)
	c.patchStatus(claim, `{"phase":"Bound"}`)
}

func TestAVolumesNodeAndTheAttachLimitOutrankTheCard(t *testing.T) {
	c := newCluster(t, "--default-policy=best-fit")
	c.create(&storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: "roomy"}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
		{Name: driver, NodeID: "roomy", Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(1))}},
	}}})
	c.node("tight", cards(8))
	c.node("roomy", cards(80))
	first := c.pod("first", 1, mounts("one"))
	c.waits(first, api.ReasonUnschedulable, `persistentvolumeclaim "one" not found`)
	c.provision(c.claim("one", ""), "roomy")
	require.Equal(t, "roomy", c.bound(first).Node)

	c.provision(c.claim("two", ""), "roomy")
	second := c.pod("second", 1, mounts("two"))
	c.waits(second, api.ReasonUnschedulable, "1 node is at the limit of attached volumes")
	c.remove(first)
	c.bound(second)
}

func TestAClaimThatWaitsForItsFirstConsumerIsProvisioned(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	claim := c.lateClaim("data")
	pod := c.pod("p", 12, mounts("data"))
	c.await(claim, func(t assert.TestingT) { assert.Equal(t, "n", claim.Annotations["volume.kubernetes.io/selected-node"]) })

	c.bound(c.pod("passes-by", 4))
	c.waits(c.pod("finds-it-taken", 4), api.ReasonUnschedulable, "no card has any memory free")
	require.Empty(t, c.now([]*corev1.Pod{pod}, running))
	c.provision(claim, "n")
	c.bound(pod)
}
