package top

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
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

// Describe writes the table, and those of quotas and protection. Each bar is as long as the cluster's GPU memory.
func (q Queues) Describe(text *output.Text) {
	header := []string{"QUEUE", "WEIGHT", memoryTitle, "USED", "GRANTED", "GUARANTEE", "LIMIT", coresTitle, "SHARE", "FAIR", "PODS", "WAITING"}
	past := slices.ContainsFunc(q.Items, func(queue *overview.Queue) bool { return queue.PastSharePercent > 0 })
	if past {
		header = append(header, "PAST SHARE")
	}
	q.write(text, "There are no queues.", header, func(queue *overview.Queue) []output.Span {
		if !past {
			return q.row(queue)
		}
		// The past share is in a Queue's status, and an implicit queue has none.
		if queue.PastSharePercent == 0 && strings.HasPrefix(queue.Name, api.ImplicitQueuePrefix) {
			return append(q.row(queue), cell(unknown))
		}
		return append(q.row(queue), output.Plain.Of("%d%%", queue.PastSharePercent))
	})
	q.describeQuotas(text)
	q.describeProtection(text)
	for _, queue := range q.Items {
		for _, message := range []string{queue.Message, queue.Warning} {
			if message != "" {
				text.Line(output.Warning.Of("%s: %s", queue.Name, message))
			}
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
		case quota.Resource == overview.ResourceCards:
			each = append(each, fmt.Sprintf("%s=%s", strings.Join(quota.Models, "|"), amount))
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
			name, granted := string(quota.Resource), amount(quota.Granted, unknown)
			if quota.Resource == overview.ResourceCards {
				if name = strings.Join(quota.Models, "|") + " " + name; quota.Granted != nil {
					granted = output.Plain.Of("%g", float64(quota.Granted.MilliValue())/1000)
				}
			}
			if quota.Granted != nil && quota.Limit != nil && quota.Granted.Cmp(*quota.Limit) >= 0 {
				granted.Style = output.Warning
			}
			rows = append(rows, []output.Span{cell(queue.Name), cell(name), granted, amount(quota.Guarantee, none), amount(quota.Limit, none)})
		}
	}
	if len(rows) > 0 {
		text.Line()
		text.Table([]string{"QUEUE", "RESOURCE", "GRANTED", "GUARANTEE", "LIMIT"}, rows)
	}
}

func (q Queues) describeProtection(text *output.Text) {
	var rows [][]output.Span
	for _, queue := range q.Items {
		if queue.Priority != 0 || queue.NeverEvict || queue.MinRunSeconds > 0 {
			rows = append(rows, []output.Span{
				cell(queue.Name), number(queue.Priority), cell(strconv.FormatBool(queue.NeverEvict)), output.Plain.Of("%ds", queue.MinRunSeconds),
			})
		}
	}
	if len(rows) > 0 {
		text.Line()
		text.Table([]string{"QUEUE", "PRIORITY", "NEVER EVICT", "MIN RUN"}, rows)
	}
}
