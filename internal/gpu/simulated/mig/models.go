package mig

import "github.com/kerf-sh/kerf/internal/gpu"

// A Model is a kind of card. Its figures are those of NVIDIA's MIG guide; a real card's vary with its driver.
type Model struct {
	// Profiles are by NVML's index. The gaps are profiles that the model does not support.
	Profiles map[int]Profile
	// Hopper marks a card that changes mode with no reset, forgets the mode at a reset, and measures utilisation.
	Hopper bool
}

// A Profile is a size of instance.
type Profile struct {
	gpu.Profile
	// ID names it in calls, and differs from its index.
	ID            int
	ComputeSlices int
}

// A size is a profile's name, memory in MiB and SMs.
type size struct {
	name      string
	memoryMiB int64
	sms       int
}

func (s size) at(id, computeSlices, memorySlices int, starts ...int) Profile {
	return Profile{gpu.Profile{Name: s.name, MemoryMiB: s.memoryMiB, SMs: s.sms, Size: memorySlices, Starts: starts, Most: len(starts)}, id, computeSlices}
}

func sevenSlices(hopper bool, one, roomyOne, two, three, four, seven size) Model {
	media := one.at(20, 1, 1, 0, 1, 2, 3, 4, 5, 6)
	media.Name, media.Most = media.Name+"+me", 1
	return Model{Hopper: hopper, Profiles: map[int]Profile{
		0: one.at(19, 1, 1, 0, 1, 2, 3, 4, 5, 6), 1: two.at(14, 2, 2, 0, 2, 4), 2: three.at(9, 3, 4, 0, 4),
		3: four.at(5, 4, 4, 0), 4: seven.at(0, 7, 8, 0), 7: media, 9: roomyOne.at(15, 1, 2, 0, 2, 4, 6),
	}}
}

// Models returns the kinds of card by name.
func Models() map[string]Model {
	return map[string]Model{
		"A30": {Profiles: map[int]Profile{
			0: size{"1g.6gb", 5952, 14}.at(14, 1, 1, 0, 1, 2, 3), 1: size{"2g.12gb", 11968, 28}.at(5, 2, 2, 0, 2), 3: size{"4g.24gb", 24000, 56}.at(0, 4, 4, 0),
		}},
		"A100-40GB": sevenSlices(false,
			size{"1g.5gb", 4864, 14}, size{"1g.10gb", 9856, 14}, size{"2g.10gb", 9856, 28},
			size{"3g.20gb", 19968, 42}, size{"4g.20gb", 19968, 56}, size{"7g.40gb", 40192, 98}),
		"A100-80GB": sevenSlices(false,
			size{"1g.10gb", 9728, 14}, size{"1g.20gb", 19968, 14}, size{"2g.20gb", 19968, 28},
			size{"3g.40gb", 40192, 42}, size{"4g.40gb", 40192, 56}, size{"7g.80gb", 80896, 98}),
		"H100-80GB": sevenSlices(true,
			size{"1g.10gb", 9984, 16}, size{"1g.20gb", 20096, 26}, size{"2g.20gb", 20096, 32},
			size{"3g.40gb", 40448, 60}, size{"4g.40gb", 40448, 64}, size{"7g.80gb", 81152, 132}),
	}
}

func (m Model) memorySlices() (count int) {
	for _, profile := range m.Profiles {
		count = max(count, profile.Size)
	}
	return count
}
