package rules

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/core"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/util/workqueue"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
)

// handle is the part of kube-scheduler's framework that these plugins use.
type handle struct {
	fwk.Handle
	client  kubernetes.Interface
	factory informers.SharedInformerFactory
	cluster *cluster
}

func (h *handle) ClientSet() kubernetes.Interface                        { return h.client }
func (h *handle) SharedInformerFactory() informers.SharedInformerFactory { return h.factory }
func (h *handle) SnapshotSharedLister() fwk.SharedLister                 { return h.cluster }
func (h *handle) Parallelizer() fwk.Parallelizer                         { return inTurn{} }

func (h *handle) SharedCSIManager() fwk.CSIManager {
	return nodevolumelimits.NewCSIManager(h.factory.Storage().V1().CSINodes().Lister())
}

// inTurn does the pieces one after another: each is too small to be worth a goroutine.
type inTurn struct{}

func (inTurn) Until(_ context.Context, pieces int, do workqueue.DoWorkPieceFunc, _ string) {
	for piece := range pieces {
		do(piece)
	}
}

// withoutPods keeps the volume binder from starting a second cache of every pod. All that it asks of one is
// whether the pod still exists while volumes are provisioned, and Kerf cancels that wait itself.
type withoutPods struct {
	informers.SharedInformerFactory
}

func (f withoutPods) Core() core.Interface { return coreGroup{f.SharedInformerFactory.Core()} }

type (
	coreGroup   struct{ core.Interface }
	coreVersion struct{ coreinformers.Interface }
	podInformer struct{ coreinformers.TypedPodInformer }
	everyPod    struct{ corelisters.PodLister }
)

func (g coreGroup) V1() coreinformers.Interface               { return coreVersion{g.Interface.V1()} }
func (coreVersion) Pods() coreinformers.TypedPodInformer      { return podInformer{} }
func (podInformer) Lister() corelisters.PodLister             { return everyPod{} }
func (p everyPod) Pods(string) corelisters.PodNamespaceLister { return p }
func (everyPod) Get(string) (*corev1.Pod, error)              { return &corev1.Pod{}, nil }
