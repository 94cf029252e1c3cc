package deviceplugin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/kerf-sh/kerf/deviceplugin/internal/offer"
	"github.com/kerf-sh/kerf/internal/autoscalers"
)

const (
	cleanupRounds = 20
	cleanupPause  = time.Second

	pluginSelector = "app.kubernetes.io/name=kerf,app.kubernetes.io/component=device-plugin"
)

// Cleanup removes from every node the inventory and the capacity that the plugins published, and the marks for autoscalers.
// A plugin that is still stopping may put them back, so it goes round until it finds nothing.
// While the chart's DaemonSet exists it changes nothing, since tools other than Helm run an uninstall hook at install.
func Cleanup(ctx context.Context, config *rest.Config) error {
	client, err := newClient(config)
	if err != nil {
		return err
	}
	apps, err := appsv1client.NewForConfig(config)
	if err != nil {
		return err
	}
	for range cleanupRounds {
		if installed, err := isInstalled(ctx, apps); err != nil || installed {
			return err
		}
		cleaned, err := withdrawAll(ctx, client.Nodes())
		if err != nil || cleaned == 0 {
			return err
		}
		slog.Info("Removed Kerf's inventory and capacity", "nodes", cleaned)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(cleanupPause):
		}
	}
	return errors.New("the inventories keep coming back: stop the device plugins first")
}

func isInstalled(ctx context.Context, apps appsv1client.DaemonSetsGetter) (bool, error) {
	plugins, err := apps.DaemonSets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: pluginSelector})
	if apierrors.IsForbidden(err) {
		// The Job of an earlier chart lacks this right, and a rollback can pair it with this image.
		slog.Warn("Taking Kerf to be uninstalled, as the DaemonSets cannot be listed", "error", err)
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("looking for the device plugin's DaemonSet: %w", err)
	}
	for _, plugin := range plugins.Items {
		if plugin.DeletionTimestamp == nil {
			slog.Info("Kerf is still installed, so the nodes are left as they are", "daemonSet", plugin.Namespace+"/"+plugin.Name)
			return true, nil
		}
	}
	return false, nil
}

// withdrawAll carries on past a node that fails.
func withdrawAll(ctx context.Context, nodes corev1client.NodeInterface) (cleaned int, failures error) {
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return nodes.List(ctx, options)
	}
	err := pager.New(list).EachListItem(ctx, metav1.ListOptions{}, func(node runtime.Object) error {
		found, err := offer.Withdraw(ctx, nodes, node.(*corev1.Node))
		if why, _ := autoscalers.Kept(node.(*corev1.Node)); why != "" && err == nil {
			err = autoscalers.Keep(ctx, nodes, node.(*corev1.Node), "")
		}
		if found {
			cleaned++
		}
		if !apierrors.IsNotFound(err) {
			failures = errors.Join(failures, err)
		}
		return nil
	})
	if err != nil {
		return 0, fmt.Errorf("listing the nodes: %w", err)
	}
	return cleaned, failures
}
