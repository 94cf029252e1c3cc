package chaos

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"
)

// BenchmarkHandOver times from the signal to the leader until the standby has bound a pod, made once the leader had gone.
func BenchmarkHandOver(b *testing.B) {
	for _, c := range []struct {
		name    string
		signal  syscall.Signal
		waiting int
	}{
		{"stop", syscall.SIGTERM, 0}, {"stop", syscall.SIGTERM, 1000},
		{"kill", syscall.SIGKILL, 0}, {"kill", syscall.SIGKILL, 1000},
	} {
		b.Run(fmt.Sprintf("%s/waiting=%d", c.name, c.waiting), func(b *testing.B) {
			s := newSite(b, layout{nodes: 1, cards: 1})
			s.create(newPods("waiting", c.waiting, tooLarge)...)
			leader := s.newReplica().start()
			leader.awaitLead()
			s.await(s.Unsettled)
			var took []time.Duration
			for b.Loop() {
				standby := s.startStandby()
				signalled := time.Now()
				leader.Signal(c.signal)
				<-leader.Done()
				s.create(newPod("pod", halfCard))
				s.awaitPods(running, "pod")
				took = append(took, time.Since(signalled))
				s.remove("pod")
				leader = standby
			}
			slices.Sort(took)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[len(took)/2].Seconds(), "median-s")
			b.ReportMetric(took[len(took)-1].Seconds(), "worst-s")
		})
	}
}
