package observability

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/metrics"
)

var monthNodes = flag.Int("nodes", 1000, "the size of BenchmarkUsage's cluster")

// Times are in seconds since 1970.
const (
	hour, day      = 3600, 24 * 3600
	scrapeInterval = 30
	// blockLength is the longest that Prometheus gives its blocks when it keeps them for a month or so.
	blockLength = 54 * hour
)

// A seat is a part of a card that one pod after another holds. Each uses half of it, and every tenth is evicted.
type seat struct {
	id, node, team int
	cards          float64
	// life is how long each pod stays.
	life int64
}

// seats fills nodes of 8 cards with 12 pods each. A third of them stay for half a day, a third for 3 days, and a third for 100.
func seats(nodes int) (all []seat) {
	for id := range nodes * 12 {
		all = append(all, seat{id, id / 12, id / 7 % 200, []float64{1, 0.5, 0.5}[id%12/4], []int64{12 * hour, 3 * day, 100 * day}[id%3]})
	}
	return all
}

func (s seat) queue() string { return fmt.Sprint("queue-", s.team/2) }
func (s seat) account() string {
	return fmt.Sprintf(`namespace="team-%d",model="%s"`, s.team, []string{"H100", "A100", "L4"}[s.node%3])
}
func (s seat) labels() string { return fmt.Sprintf("app=app-%d,team=team-%d", s.id/21, s.team) }
func (s seat) workload() string {
	return fmt.Sprintf(`namespace="team-%d",workload="deployment/app-%d",container="main",memory_mib="%g",cores="0",card_mib="40960"`, s.team, s.id/21, s.cards*40960)
}

type madeUpPod struct {
	name       string
	start, end int64
	evicted    bool
}

// pods lists those that hold the seat at some time between the two.
func (s seat) pods(from, to int64) (pods []madeUpPod) {
	phase := int64(s.id) * 7919 % s.life
	for n := (from - phase) / s.life; phase+n*s.life < to; n++ {
		pods = append(pods, madeUpPod{fmt.Sprintf("app-%d-%d", s.id, n), phase + n*s.life, phase + (n+1)*s.life, n%10 == 0})
	}
	return pods
}

// A backfill turns samples, in the order of their times, into Prometheus's blocks.
type backfill struct {
	t          testing.TB
	data, path string
	file       *os.File
	text       *bufio.Writer
	block      int64
}

func (b *backfill) add(at int64, metric, labels string, value float64) {
	if b.file == nil || at/blockLength != b.block {
		b.flush()
		var err error
		b.file, err = os.Create(b.path)
		require.NoError(b.t, err)
		b.text, b.block = bufio.NewWriter(b.file), at/blockLength
	}
	_, _ = b.text.WriteString(metric + "{" + labels + "} " + strconv.FormatFloat(value, 'f', -1, 64) + " " + strconv.FormatInt(at, 10) + "\n") // Flush has the error.
}

func (b *backfill) flush() {
	if b.file != nil {
		_, _ = b.text.WriteString("# EOF\n")
		require.NoError(b.t, b.text.Flush())
		require.NoError(b.t, b.file.Close())
		promtool(b.t, "", "tsdb", "create-blocks-from", "--max-block-duration=54h", "openmetrics", b.path, b.data)
	}
}

// scrape writes what the scheduler and the monitors would export.
func (b *backfill) scrape(at int64, all []seat) {
	for _, s := range all {
		for _, pod := range s.pods(at-int64(bill.Linger.Seconds()), at) {
			uid := fmt.Sprintf(`pod=%[1]q,uid=%[1]q`, pod.name)
			onModel, held := uid+","+s.account(), float64(min(at, pod.end)-pod.start)
			b.add(at, metrics.PodCards.Name, fmt.Sprintf(`%s,queue=%q,labels=%q`, onModel, s.queue(), s.labels()), s.cards)
			b.add(at, metrics.PodStart.Name, uid, float64(pod.start))
			if at < pod.end {
				b.add(at, metrics.PodHeld.Name, uid, float64(at))
			} else {
				b.add(at, metrics.PodEnd.Name, fmt.Sprintf(`%s,evicted="%t"`, uid, pod.evicted), float64(pod.end))
			}
			b.add(at, metrics.PodUsed.Name, onModel, s.cards/2*held)
			b.add(at, metrics.PodMeasured.Name, onModel, held)
		}
	}
	shares := map[string]float64{}
	for _, s := range all {
		shares[fmt.Sprintf(`node="%d",%s`, s.node, s.workload())]++
	}
	for labels, count := range shares {
		for metric, value := range map[string]float64{
			metrics.WorkloadShares.Name: count, metrics.WorkloadPeakMemory.Name: 8 * gib, metrics.WorkloadPeakCores.Name: 0.2, metrics.WorkloadRefused.Name: 0,
		} {
			b.add(at, metric, labels, value)
		}
	}
}

// record writes what the rules would.
func (b *backfill) record(at int64, all []seat) {
	end := at - int64(bill.Hourly.Lag.Seconds())
	queues, labels, workloads := map[string]float64{}, map[string]float64{}, map[string]bool{}
	for _, s := range all {
		workloads[s.workload()] = true
		for _, pod := range s.pods(end-hour, end) {
			granted, lost := s.bill(pod, end-hour, end)
			for kind, value := range map[string]float64{"granted": granted, "used": granted / 2, "measured": granted, "lost": lost} {
				if value > 0 {
					account, queue, label := `kind="`+kind+`",`+s.account(), `,queue="`+s.queue()+`"`, `,labels="`+s.labels()+`"`
					b.add(at, bill.PodRecord.Name, account+queue+label+`,pod="`+pod.name+`"`, value)
					queues[account+queue] += value
					labels[account+label] += value
				}
			}
		}
	}
	for record, sums := range map[string]map[string]float64{bill.QueueRecord.Name: queues, bill.LabelRecord.Name: labels} {
		for series, value := range sums {
			b.add(at, record, series, value)
		}
	}
	for series := range workloads {
		for kind, value := range map[string]float64{bill.PeakMemory.Kind: 8 * gib, bill.PeakCores.Kind: 0.2, bill.Refused.Kind: 0, bill.History.Kind: hour} {
			b.add(at, bill.WorkloadRecord.Name, `kind="`+kind+`",`+series, value)
		}
	}
	b.add(at, bill.WindowRecord, `kind="start"`, float64(end-hour))
	b.add(at, bill.WindowRecord, `kind="end"`, float64(end))
}

// bill is in card-seconds.
func (s seat) bill(pod madeUpPod, from, to int64) (granted, lost float64) {
	if pod.evicted && pod.end > from && pod.end <= to {
		lost = s.cards * float64(s.life)
	}
	return s.cards * float64(min(to, pod.end)-max(from, pod.start)), lost
}

// BenchmarkUsage times the real command on a real Prometheus that holds 30 days of a made-up cluster. Scrapes are
// written only where they are read: around the half hour at each end of the period, which no record covers.
func BenchmarkUsage(b *testing.B) {
	all, dir := seats(*monthNodes), b.TempDir()
	to := time.Now().Add(-4*time.Hour).Truncate(time.Hour).Unix() + 25*60
	from := to - 30*day
	fill := backfill{t: b, data: filepath.Join(dir, "data"), path: filepath.Join(dir, "samples")}
	for at := from - 600; at <= to+300; at += scrapeInterval {
		fill.add(at, metrics.GrantsKnownSince.Name, `job="kerf"`, float64(at)-bill.Linger.Seconds())
		if at <= from+35*60 || at >= to-40*60 {
			fill.scrape(at, all)
		}
		if at%hour == 0 {
			fill.record(at, all)
		}
	}
	fill.flush()
	require.NoError(b, os.WriteFile(filepath.Join(dir, "config.yaml"), nil, 0o600))
	prometheus := serve(b, needs(b, "prometheus"), "--web.listen-address", "--config.file="+filepath.Join(dir, "config.yaml"),
		"--storage.tsdb.path="+fill.data, "--storage.tsdb.retention.time=40d", "--storage.tsdb.max-block-duration=54h", "--query.timeout=5m")
	require.EventuallyWithT(b, func(t *assert.CollectT) {
		_, err := prometheus.get("/-/ready")
		assert.NoError(t, err)
	}, timeout, tick)

	var granted, lost float64
	for _, s := range all {
		for _, pod := range s.pods(from, to) {
			podGranted, podLost := s.bill(pod, from, to)
			granted, lost = granted+podGranted/hour, lost+podLost/hour
		}
	}
	usage := newReader(b, prometheus, "--since="+stamp(time.Unix(from, 0)), "--until="+stamp(time.Unix(to, 0)))
	process, err := procfs.NewProc(prometheus.PID())
	require.NoError(b, err)
	cpuSeconds := func() float64 {
		stat, err := process.Stat()
		require.NoError(b, err)
		return stat.CPUTime()
	}
	measure := func(name string, check func(*testing.B, report), args ...string) {
		b.Run(name, func(b *testing.B) {
			before := cpuSeconds()
			var answer report
			for b.Loop() {
				answer = usage.report(args...)
			}
			check(b, answer)
			b.ReportMetric(float64(len(answer.Rows)+len(answer.Workloads)), "rows")
			b.ReportMetric((cpuSeconds()-before)/float64(b.N), "prometheus-cpu-s/op")
			b.ReportMetric(peakResidentMiB(b, prometheus.PID()), "prometheus-peak-MiB")
		})
	}
	right := func(b *testing.B, answer report) {
		assert.InEpsilon(b, granted, answer.Total.GrantedCardHours, 1e-7)
		assert.InEpsilon(b, granted/2, answer.Total.UsedCardHours, 1e-7)
		assert.InEpsilon(b, lost, answer.Total.LostCardHours, 1e-7)
		assert.Empty(b, answer.Missing)
	}
	for _, by := range []string{"queue", "namespace", "model", "label:team"} {
		measure(by, right, "--by="+by)
	}
	measure("suggest", func(b *testing.B, answer report) { assert.Equal(b, size{10240, 0}, answer.Workloads[0].Suggested) }, "--suggest")
	measure("pod-in-a-namespace", func(b *testing.B, answer report) { assert.NotEmpty(b, answer.Rows) }, "--by=pod", "--namespace=team-0")
	measure("pod", right, "--by=pod")
}
