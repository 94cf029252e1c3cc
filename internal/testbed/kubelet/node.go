package kubelet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"
)

const (
	heartbeat    = 10 * time.Second
	leaseSeconds = 40
)

func (k *Kubelet) registerNode(ctx context.Context) error {
	if k.options.Registered {
		return k.reportStatus(ctx)
	}
	labels := map[string]string{corev1.LabelHostname: k.options.Node, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH}
	maps.Copy(labels, k.options.Labels)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: k.options.Node, Labels: labels}}
	node.Status.NodeInfo.KubeletVersion = "stand-in"
	if _, err := k.options.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("registering node %s: %w", node.Name, err)
	}
	return k.reportStatus(ctx)
}

func (k *Kubelet) keepNodeReady(ctx context.Context) {
	for ctx.Err() == nil {
		if err := errors.Join(k.renewLease(ctx), k.reportStatus(ctx)); err != nil && ctx.Err() == nil {
			slog.Error("Heartbeat failed", "node", k.options.Node, "cause", err)
		}
		select {
		case <-time.After(heartbeat):
		case <-k.devices.changed:
		case <-ctx.Done():
		}
	}
}

func (k *Kubelet) renewLease(ctx context.Context) error {
	lease := coordinationv1.Lease(k.options.Node, corev1.NamespaceNodeLease).WithSpec(coordinationv1.LeaseSpec().
		WithHolderIdentity(k.options.Node).WithLeaseDurationSeconds(leaseSeconds).WithRenewTime(metav1.NowMicro()))
	_, err := k.options.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Apply(ctx, lease, metav1.ApplyOptions{FieldManager: "kubelet", Force: true})
	return err
}

// reportStatus patches, so that the capacity which others put on the node stays.
func (k *Kubelet) reportStatus(ctx context.Context) error {
	capacity := k.devices.capacity()
	maps.Copy(capacity, k.options.Capacity)
	patch, err := json.Marshal(map[string]any{"status": map[string]any{
		"capacity":    capacity,
		"allocatable": capacity,
		"conditions":  []map[string]string{{"type": string(corev1.NodeReady), "status": "True", "reason": "KubeletReady", "message": "the stand-in kubelet is running"}},
	}})
	if err != nil {
		return err
	}
	_, err = k.options.Client.CoreV1().Nodes().Patch(ctx, k.options.Node, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}
