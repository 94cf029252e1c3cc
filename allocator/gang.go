package allocator

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// fill places the job's candidates in order until it is done, and returns nil then. Otherwise it returns
// the miss that matters, and leaves in the trial those that it did place.
func (t *trial) fill(j *job, order []*pod, place func(*pod) *miss) *miss {
	for {
		var first *miss
		var full *line
		progress, byRules := false, false
		for _, p := range order {
			if j.done() {
				return nil
			}
			if p.line == full || !j.needs(p) {
				continue
			}
			m := place(p)
			if m == nil {
				progress = true
				continue
			}
			if byRules = byRules || m.byRules; !m.byRules {
				full = p.line
			}
			if first == nil || !j.needs(first.pod) {
				first = m
			}
		}
		if j.done() {
			return nil
		}
		// A member may have been waiting for another by affinity.
		if !progress || !byRules {
			first.byRules = byRules
			return first
		}
	}
}

// attempt is fill in one way, and leaves no trace if it fails.
func (t *trial) attempt(j *job, order []*pod, w way) *miss {
	start := t.checkpoint()
	m := t.fill(j, order, func(p *pod) *miss { return t.place(p, w) })
	if m != nil {
		t.rollback(start)
	}
	return m
}

// assemble places the job as its pods would like, or failing that in any of a few other ways,
// so that whether it fits does not depend on the card policy. It leaves no trace if it fails.
func (t *trial) assemble(j *job, w way) *miss {
	m := t.attempt(j, j.candidates, w)
	if m == nil || !j.hasChoices(m) {
		return m
	}
	orders := t.orders(j, w)
	for _, indifferent := range []bool{false, true} {
		for _, order := range orders {
			for _, policy := range []ledger.Policy{ledger.BestFit, ledger.WorstFit} {
				if t.attempt(j, order, way{policy, w.horizon, indifferent}) == nil {
					return nil
				}
			}
		}
		if !j.hasPreferences(t.Allocator) {
			break
		}
	}
	return m
}

// orders returns the orders in which the job's candidates are worth trying, the usual one first.
func (t *trial) orders(j *job, w way) [][]*pod {
	if len(j.lines) == 1 {
		return [][]*pod{j.candidates}
	}
	smallestFirst := slices.Clone(j.candidates)
	slices.Reverse(smallestFirst)
	return [][]*pod{j.candidates, t.pickiestFirst(j, w), smallestFirst}
}

// hasChoices reports whether other choices could have avoided the miss. They cannot where the members are
// alike and take one share each.
func (j *job) hasChoices(m *miss) bool {
	return j.gang != nil && (len(j.lines) > 1 || !m.pod.shape.Simple() || m.byRules || m.limit != nil)
}

func (j *job) hasPreferences(a *Allocator) bool {
	return slices.ContainsFunc(j.lines, func(l *line) bool {
		rules := a.judge(l.head()).podRules()
		return j.gang.roles[l.role].Near != "" || rules != nil && rules.HasPreferences()
	})
}

// pickiestFirst orders the candidates by how few nodes they fit on.
func (t *trial) pickiestFirst(j *job, w way) []*pod {
	choices := map[*line]int{}
	for _, l := range j.lines {
		nodes, _ := t.ledger.Fitting(w.query(l.head()))
		choices[l] = len(nodes)
	}
	return slices.SortedStableFunc(slices.Values(j.candidates), func(x, y *pod) int { return choices[x.line] - choices[y.line] })
}

// maxArrangementSteps bounds the exhaustive search, which is exact for small gangs.
const maxArrangementSteps = 5000

// An arrangement searches through every place for every member.
type arrangement struct {
	*trial
	job     *job
	horizon ledger.Horizon
	steps   int
}

// arrange is the last resort for a gang that assemble could not place.
func (t *trial) arrange(j *job, horizon ledger.Horizon) bool {
	search := arrangement{t, j, horizon, maxArrangementSteps}
	return search.from(0, 0)
}

// from places candidates from the i-th on. Twins are interchangeable, so each starts at its predecessor's node.
func (s *arrangement) from(i, firstNode int) bool {
	candidates := s.job.candidates
	if missing, _ := s.job.gang.shortfall(); missing == 0 || missing > len(candidates)-i {
		return missing == 0
	}
	p := candidates[i]
	nextLine := i + 1
	for nextLine < len(candidates) && candidates[nextLine].line == p.line {
		nextLine++
	}
	if s.job.needs(p) {
		q, judge := way{horizon: s.horizon, policy: ledger.BestFit}.query(p), s.judge(p)
		for _, node := range slices.Collect(judge.candidates(q, false)) {
			if s.steps--; node.Position() < firstNode {
				continue
			}
			twinsFrom := 0
			if i+1 < nextLine && judge.rules == nil {
				twinsFrom = node.Position()
			}
			for _, shares := range s.ledger.Alternatives(q, node) {
				if s.steps--; s.steps < 0 {
					return false
				}
				if p.exceeds(shares) != nil {
					continue
				}
				before := s.checkpoint()
				if s.put(p, node, shares, s.horizon); s.from(i+1, twinsFrom) {
					return true
				}
				s.rollback(before)
			}
		}
	}
	return s.steps > 0 && s.from(nextLine, 0)
}
