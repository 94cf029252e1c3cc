package autoscale

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	storagelisters "k8s.io/client-go/listers/storage/v1"
	volumehelper "k8s.io/component-helpers/storage/volume"
)

// volumes finds where a pod's volumes let it run. A stand-in is in another namespace, so it cannot name them itself.
type volumes struct {
	claims  corelisters.PersistentVolumeClaimLister
	volumes corelisters.PersistentVolumeLister
	classes storagelisters.StorageClassLister
}

func newVolumes(factory informers.SharedInformerFactory) volumes {
	core := factory.Core().V1()
	return volumes{core.PersistentVolumeClaims().Lister(), core.PersistentVolumes().Lister(), factory.Storage().V1().StorageClasses().Lister()}
}

// pin returns the pod with its volumes' node affinity added to its own, or false while a claim is missing or waits for a volume.
func (v volumes) pin(pod *corev1.Pod) (*corev1.Pod, bool) {
	for _, mounted := range pod.Spec.Volumes {
		if mounted.PersistentVolumeClaim == nil {
			continue
		}
		claim, err := v.claims.PersistentVolumeClaims(pod.Namespace).Get(mounted.PersistentVolumeClaim.ClaimName)
		if err != nil {
			return nil, false
		}
		if claim.Spec.VolumeName == "" {
			if waitsForPod, _ := volumehelper.IsDelayBindingMode(claim, v.classes); !waitsForPod {
				return nil, false
			}
			continue
		}
		volume, err := v.volumes.Get(claim.Spec.VolumeName)
		if err != nil {
			return nil, false
		}
		if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
			pod = pod.DeepCopy()
			setRequired(&pod.Spec, both(requiredTerms(&pod.Spec), affinity.Required.NodeSelectorTerms))
		}
	}
	return pod, true
}
