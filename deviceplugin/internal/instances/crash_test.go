package instances

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/simulated"
	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
)

var histories = flag.Int("histories", 40, "how many random histories to crash at every call")

const steps = 14

// TestACrashAtAnyCallLeaksNothingAndHarmsNobody runs each history once for every moment at which the plugin
// could die: before and after each call to the driver, and each write of its file.
func TestACrashAtAnyCallLeaksNothingAndHarmsNobody(t *testing.T) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError))
	crashes, events := 0, map[string]int{}
	for seed := range uint64(*histories) {
		undisturbed := newWorld(t, seed, 0)
		undisturbed.run()
		for _, event := range undisturbed.events {
			events[event]++
		}
		for crashAt := 1; crashAt <= undisturbed.moments; crashAt++ {
			newWorld(t, seed, crashAt).run()
			crashes++
		}
	}
	t.Log(crashes, "crashes;", events)
	for _, event := range []string{"served", "refused", "restarted", "cut again", "rebooted", "stranger", "deleted by force"} {
		require.NotZero(t, events[event], "no history has the event %q", event)
	}
}

type pod struct {
	uid types.UID
	at  api.MIGInstance
	// served is set while the pod has the instance that it was given. lingers is for a deleted one that still runs.
	served, gone, lingers bool
}

// A world is one card, its pods, a stranger who also cuts it, and a Keeper whose every call is checked.
type world struct {
	gpu.Driver
	t      *testing.T
	seed   uint64
	random *rand.Rand
	uuid   string
	card   *mig.Card
	quirks mig.Quirks

	keeper *Keeper
	disk   []byte
	boots  int

	pods      []*pod
	strangers sets.Set[int]

	moments, crashAt int
	events           []string
}

func newWorld(t *testing.T, seed uint64, crashAt int) *world {
	driver, err := simulated.New("n", []string{"1xA100-40GB:mig", "1xA30:mig"}[seed%2])
	require.NoError(t, err)
	w := &world{Driver: driver, t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), uuid: simulated.UUID("n", 0), crashAt: crashAt, strangers: sets.New[int]()}
	w.card, w.quirks.Renumbers = driver.MIG(w.uuid), seed%4 >= 2
	w.card.SetQuirks(w.quirks)
	w.startPlugin()
	return w
}

func (w *world) check(holds bool, rule string) {
	if !holds {
		w.t.Fatalf("seed %d, crash at %d: %s\nafter %q\nfile: %s", w.seed, w.crashAt, rule, w.events, w.disk)
	}
}

func (w *world) note(event string) { w.events = append(w.events, event) }

type crash struct{}

func (w *world) moment() {
	if w.moments++; w.moments == w.crashAt {
		panic(crash{})
	}
}

func (w *world) startPlugin() {
	w.keeper = &Keeper{cards: map[string]*card{}, seen: map[string]state{}, config: Config{
		Boot: fmt.Sprint(w.boots), Changed: func() {},
		Use: func(_ context.Context, _ string, call func(gpu.Driver) error) error { return call(w) },
		Running: func(uid types.UID) bool {
			return slices.ContainsFunc(w.pods, func(p *pod) bool { return p.uid == uid && p.lingers })
		},
	}}
	w.keeper.write = func(_ string, value any) (err error) {
		w.moment()
		defer w.moment()
		w.disk, err = json.Marshal(value)
		return err
	}
	var stored state
	if json.Unmarshal(w.disk, &stored) == nil {
		w.keeper.restore(w.uuid, stored)
	}
}

// survives reports whether the plugin lived through the step. While it is away, the stranger takes a place that it had.
func (w *world) survives(step func()) (lived bool) {
	defer func() {
		if lived {
			return
		}
		if cause := recover(); cause != (crash{}) {
			panic(fmt.Sprint("the step ended in ", cause))
		}
		w.note("crashed")
		for _, place := range w.keeper.card(w.uuid).Places {
			w.strangerCuts(place.MIGInstance, true)
		}
		w.startPlugin()
		w.review()
	}()
	step()
	return true
}

func (w *world) Instances(uuid string) ([]gpu.Instance, error) {
	w.moment()
	return w.Driver.Instances(uuid)
}

func (w *world) Profiles(uuid string) ([]gpu.Profile, error) {
	w.moment()
	return w.Driver.Profiles(uuid)
}

func (w *world) CreateInstance(uuid, profile string, start int) (int, error) {
	w.moment()
	defer w.moment()
	return w.Driver.CreateInstance(uuid, profile, start)
}

func (w *world) CreateCompute(uuid string, id int) error {
	return w.touch(id, func() error { return w.Driver.CreateCompute(uuid, id) })
}

func (w *world) DestroyCompute(uuid string, id, computeID int) error {
	return w.touch(id, func() error { return w.Driver.DestroyCompute(uuid, id, computeID) })
}

func (w *world) DestroyInstance(uuid string, id int) error {
	return w.touch(id, func() error { return w.Driver.DestroyInstance(uuid, id) })
}

func (w *world) touch(id int, change func() error) error {
	w.moment()
	w.check(!w.strangers.Has(id), "an instance that Kerf did not make was touched")
	for _, instance := range w.instances() {
		w.check(instance.ID != id || len(instance.Processes) == 0 && w.user(placeOf(instance), nil) == nil, "an instance in use was touched")
	}
	err := change()
	w.moment()
	return err
}

func (w *world) instances() []gpu.Instance {
	w.card.SetQuirks(mig.Quirks{})
	defer w.card.SetQuirks(w.quirks)
	instances, _ := w.Driver.Instances(w.uuid)
	return instances
}

// user returns a pod, other than this one, whose containers can open an instance at the place.
func (w *world) user(at api.MIGInstance, but *pod) *pod {
	for _, p := range w.pods {
		if p != but && p.served && (!p.gone || p.lingers) && p.at.Overlaps(at.Start, at.Size) {
			return p
		}
	}
	return nil
}

func (w *world) gone() sets.Set[types.UID] {
	gone := sets.New[types.UID]()
	for _, p := range w.pods {
		if p.gone {
			gone.Insert(p.uid)
		}
	}
	return gone
}

func (w *world) review() {
	w.survives(func() { _ = w.keeper.Review(w.t.Context(), w.uuid, false, w.gone()) })
}

func (w *world) isClosed(at api.MIGInstance) bool {
	layout, _ := w.keeper.Layout(w.uuid)
	return layout.Fault != "" || slices.ContainsFunc(layout.Closed, func(place api.ClosedPlace) bool { return at.Overlaps(place.Start, place.Size) })
}

// anyPlace favours the places that pods have had, where the trouble is.
func (w *world) anyPlace() api.MIGInstance {
	if len(w.pods) > 0 && w.random.IntN(2) == 0 {
		return w.pods[w.random.IntN(len(w.pods))].at
	}
	profiles, _ := w.Driver.Profiles(w.uuid)
	p := profiles[w.random.IntN(3)]
	return api.MIGInstance{Profile: p.Name, Start: p.Starts[w.random.IntN(len(p.Starts))], Size: p.Size}
}

func (w *world) strangerCuts(at api.MIGInstance, whole bool) {
	w.card.SetQuirks(mig.Quirks{Renumbers: w.quirks.Renumbers})
	defer w.card.SetQuirks(w.quirks)
	if id, err := w.Driver.CreateInstance(w.uuid, at.Profile, at.Start); err == nil {
		w.note("stranger")
		w.strangers.Insert(id)
		w.check(!whole || w.Driver.CreateCompute(w.uuid, id) == nil, "the stranger could not finish")
	}
}

// ask is an Allocate or a restart, and reports whether the pod got its instance.
func (w *world) ask(p *pod, restart bool) bool {
	hindered := w.quirks.Unprivileged || w.quirks.FailsComputes || w.quirks.Watched || w.user(p.at, p) != nil ||
		slices.ContainsFunc(w.instances(), func(i gpu.Instance) bool {
			return p.at.Overlaps(i.Start, i.Size) && (w.strangers.Has(i.ID) || !p.served && len(i.Processes) > 0)
		})
	var got gpu.Instance
	var err error
	if !w.survives(func() {
		got, err = w.keeper.Acquire(w.t.Context(), Request{Pod: p.uid, Share: api.Share{UUID: w.uuid, MIG: p.at}, Restart: restart, Gone: w.gone()})
	}) {
		return false
	}
	if err != nil {
		w.note("refused")
		w.check(hindered, "a pod was refused for no reason: "+err.Error())
		w.check(w.isClosed(p.at), "a place that refused a pod is open to the next: "+err.Error())
		return false
	}
	w.check(placeOf(got) == p.at && slices.ContainsFunc(w.instances(), func(i gpu.Instance) bool { return i.UUID != "" && i.UUID == got.UUID }), "a pod did not get what it was granted")
	w.check(!w.strangers.Has(got.ID) && w.user(p.at, p) == nil && (p.served || len(got.Processes) == 0), "a pod got another's instance")
	p.served = true
	if w.random.IntN(2) == 0 {
		w.check(w.card.Run(p.at.Start, gpu.Process{PID: 1}) == nil, "nothing can run on the instance")
	}
	return true
}

// arrive plays the scheduler, which sees live pods and closed places, and then the kubelet.
func (w *world) arrive() {
	at := w.anyPlace()
	if w.isClosed(at) || slices.ContainsFunc(w.pods, func(p *pod) bool { return !p.gone && p.at.Overlaps(at.Start, at.Size) }) {
		return
	}
	p := &pod{uid: types.UID(fmt.Sprint("pod", len(w.pods))), at: at}
	w.pods = append(w.pods, p)
	if p.gone = !w.ask(p, false); !p.gone {
		w.note("served")
	}
}

func (w *world) leave(p *pod) {
	p.gone = true
	switch w.random.IntN(4) {
	case 0:
		p.lingers = p.served
		w.note("deleted by force")
	case 1: // A process of it is stuck in the driver.
	default:
		_ = w.card.Run(p.at.Start)
	}
}

func (w *world) reboot() {
	w.note("rebooted")
	w.card.Reset()
	w.boots++
	w.strangers.Clear()
	for _, p := range w.pods {
		p.served, p.lingers = false, false
	}
	if w.random.IntN(2) == 0 {
		w.strangerCuts(w.anyPlace(), true)
	}
	w.startPlugin()
	for _, p := range w.pods {
		if !p.gone && w.random.IntN(3) > 0 {
			w.restart(p)
		}
	}
}

func (w *world) restart(p *pod) {
	if had := p.served; w.ask(p, true) {
		w.note(map[bool]string{true: "restarted", false: "cut again"}[had])
	}
}

func (w *world) calm() {
	w.quirks = mig.Quirks{Renumbers: w.quirks.Renumbers}
	w.card.SetQuirks(w.quirks)
	for _, p := range w.pods {
		p.lingers = false
	}
	for _, instance := range w.instances() {
		_ = w.card.Run(instance.Start)
	}
}

func (w *world) step() {
	live := slices.DeleteFunc(slices.Clone(w.pods), func(p *pod) bool { return p.gone })
	switch draw := w.random.IntN(20); {
	case draw < 7 || len(w.pods) == 0:
		w.arrive()
	case draw < 10 && len(live) > 0:
		w.leave(live[w.random.IntN(len(live))])
	case draw < 13 && len(live) > 0:
		w.restart(live[w.random.IntN(len(live))])
	case draw < 15:
		w.review()
	case draw == 15:
		w.reboot()
	case draw == 16:
		w.strangerCuts(w.anyPlace(), w.random.IntN(2) == 0)
	case draw == 17:
		w.calm()
	default:
		*[]*bool{&w.quirks.Watched, &w.quirks.FailsComputes, &w.quirks.Unprivileged}[w.random.IntN(3)] = true
		w.card.SetQuirks(w.quirks)
	}
}

func (w *world) run() {
	for range steps {
		w.step()
	}
	w.calm()
	for _, p := range w.pods {
		p.gone = true
	}
	w.review()
	left := sets.New[int]()
	for _, instance := range w.instances() {
		left.Insert(instance.ID)
		w.check(w.isClosed(placeOf(instance)), "a stranger's place is open")
	}
	w.check(left.Equal(w.strangers), "an instance has leaked")
	w.check(!w.keeper.Holds(w.uuid), "a place has leaked")
	layout, _ := w.keeper.Layout(w.uuid)
	for _, place := range layout.Closed {
		w.check(slices.ContainsFunc(w.instances(), func(i gpu.Instance) bool {
			return slices.ContainsFunc(w.keeper.seen[w.uuid].Failures, func(f failure) bool { return f.Overlaps(i.Start, i.Size) }) || i.Start == place.Start
		}), "a free place stays closed")
	}
}
