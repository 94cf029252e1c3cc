package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/units"
)

// printPlacements prints the cards that the device plugin handed to each container, and why the other pods wait.
func (d *demo) printPlacements(ctx context.Context, pods []corev1.Pod) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nPOD\tCONTAINER\tNODE\tCARD\tMODEL\tMEMORY\tCORES")
	var waits []string
	for _, pod := range pods {
		name := pod.Namespace + "/" + pod.Name
		if pod.Spec.NodeName == "" {
			i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
			waits = append(waits, fmt.Sprintf("%s waits (%s): %s", name, pod.Status.Conditions[i].Reason, pod.Status.Conditions[i].Message))
			continue
		}
		rows, err := d.rowsOf(ctx, &pod)
		if err != nil {
			return fmt.Errorf("pod %s: %w", name, err)
		}
		for _, row := range rows {
			fmt.Fprintln(table, name+"\t"+row)
		}
	}
	fmt.Fprintln(table, "\n"+strings.Join(waits, "\n"))
	return table.Flush()
}

// rowsOf fails unless the device plugin's answer to the kubelet is the scheduler's grant.
func (d *demo) rowsOf(ctx context.Context, pod *corev1.Pod) ([]string, error) {
	if pod.Status.Phase != corev1.PodRunning {
		return nil, fmt.Errorf("it is %s: %s", pod.Status.Phase, pod.Status.Message)
	}
	grant, err := api.GrantOf(pod)
	if err != nil {
		return nil, err
	}
	node, err := d.cluster.Client.CoreV1().Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	inventory, err := api.InventoryOf(node)
	if err != nil {
		return nil, err
	}
	var rows []string
	for container := range api.Containers(pod) {
		var granted []string
		for _, share := range grant.Containers[container.Name] {
			card, _ := inventory.Find(share.UUID)
			if !share.MIG.IsZero() {
				card.Model += ", " + share.MIG.String()
			}
			granted = append(granted, fmt.Sprintf("%s:%d:%d", share.UUID, share.MemoryMiB, share.Cores))
			rows = append(rows, strings.Join([]string{
				container.Name, node.Name, strconv.Itoa(card.Index), card.Model, units.MiB(share.MemoryMiB), strconv.FormatInt(share.Cores, 10),
			}, "\t"))
		}
		if handed := d.cluster.Kubelets[node.Name].Environment(pod, container.Name)["KERF_SHARES"]; handed != strings.Join(granted, ",") {
			return nil, fmt.Errorf("container %s was granted %q, but handed %q", container.Name, granted, handed)
		}
	}
	if len(rows) == 0 {
		rows = []string{pod.Spec.Containers[0].Name + "\t" + node.Name + "\tnone\t-\t-\t-"}
	}
	return rows, nil
}
