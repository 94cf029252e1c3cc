package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

// none stands for a guarantee or a limit that is not set.
const none = "none"

// Queues is the table of queues.
type Queues struct {
	List[*overview.Queue]
	clusterMiB int64
	footnotes  []string
}

// QueuesOf lists the Queue objects as a tree, and then the namespace queues that have pods.
func QueuesOf(o *overview.Overview) Queues {
	list := listOf(o, o.Queues)
	list.Notes = append(slices.Clip(list.Notes), o.QueueNotes...)
	return Queues{list, o.Totals.Capacity.MemoryMiB, o.QueueNotes}
}

// Describe writes the table, and one of the quotas. Each bar is as long as the cluster's GPU memory.
func (q Queues) Describe(text *output.Text) {
	header := []string{"QUEUE", "WEIGHT", memoryTitle, "USED", "GRANTED", "GUARANTEE", "LIMIT", coresTitle, "SHARE", "FAIR", "PODS", "WAITING"}
	q.write(text, "There are no queues.", header, q.row)
	q.describeQuotas(text)
	for _, queue := range q.Items {
		if queue.Message != "" {
			text.Line(output.Warning.Of("%s: %s", queue.Name, queue.Message))
		}
	}
	for _, note := range q.footnotes {
		text.Line(output.Dim.Of("Note: %s", note))
	}
}

func (q Queues) row(queue *overview.Queue) []output.Span {
	name, bar := cell(strings.Repeat("  ", queue.Depth)+queue.Name), memoryBar(queue.Holding, q.clusterMiB)
	weight, fair := number(queue.Weight), output.Plain.Of("%d%%", queue.FairSharePercent)
	guarantee := bounds(queue, func(quota overview.Quota) *resource.Quantity { return quota.Guarantee })
	limit := bounds(queue, func(quota overview.Quota) *resource.Quantity { return quota.Limit })
	if queue.Missing {
		name = output.Bad.Of("%s (missing)", name.Text)
		weight, fair, guarantee, limit = cell(unknown), cell(unknown), cell(unknown), cell(unknown)
	}
	if q.clusterMiB == 0 {
		bar = cell(unknown)
	}
	return []output.Span{
		name, weight, bar, usedMemory(queue.Holding), cell(output.Size(queue.Granted.MemoryMiB)), guarantee, limit, cores(queue.Holding),
		output.Plain.Of("%d%%", queue.SharePercent), fair, number(queue.Placed), number(queue.Waiting),
	}
}

// bounds lists a queue's guarantees or its limits. GPU memory needs no name, as the columns beside it are of that too.
func bounds(queue *overview.Queue, of func(overview.Quota) *resource.Quantity) output.Span {
	var each []string
	for _, quota := range queue.Quotas {
		switch amount := of(quota); {
		case amount == nil:
		case quota.Resource == api.ResourceMemory:
			each = append(each, output.Size(amount.Value()/api.MiB))
		default:
			each = append(each, fmt.Sprintf("%s=%s", strings.TrimPrefix(string(quota.Resource), api.Prefix), amount))
		}
	}
	return cell(cmp.Or(strings.Join(each, ","), none))
}

func (q Queues) describeQuotas(text *output.Text) {
	amount := func(quantity *resource.Quantity, otherwise string) output.Span {
		if quantity == nil {
			return cell(otherwise)
		}
		return cell(quantity.String())
	}
	var rows [][]output.Span
	for _, queue := range q.Items {
		for _, quota := range queue.Quotas {
			granted := amount(quota.Granted, unknown)
			if quota.Granted != nil && quota.Limit != nil && quota.Granted.Cmp(*quota.Limit) >= 0 {
				granted.Style = output.Warning
			}
			rows = append(rows, []output.Span{cell(queue.Name), cell(string(quota.Resource)), granted, amount(quota.Guarantee, none), amount(quota.Limit, none)})
		}
	}
	if len(rows) > 0 {
		text.Line()
		text.Table([]string{"QUEUE", "RESOURCE", "GRANTED", "GUARANTEE", "LIMIT"}, rows)
	}
}
