package simulate

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"time"
)

// AnnotationLoad on a pod picks how it loads simulated cards: busy, bursty or idle.
const AnnotationLoad = "simulated.kerf.sh/load"

// A demand is what a program would take if nothing held it back: memory as a part of its share,
// and cores as a part of the card.
type demand struct {
	memory, cores float64
}

// A program is a made-up workload. Its character comes from its pod's name, so it survives restarts.
type program struct {
	load string
	// size and phase run from 0 to 1.
	size, phase float64
}

func newProgram(pod, load string) program {
	sum := sha256.Sum256([]byte(pod))
	draw := func(i int) float64 { return float64(binary.BigEndian.Uint16(sum[2*i:])) / (1 << 16) }
	if load != "busy" && load != "bursty" && load != "idle" {
		load = []string{"busy", "busy", "bursty", "idle"}[int(draw(0)*4)]
	}
	return program{load, draw(1), draw(2)}
}

// wants returns the demand at a moment, of a program that was granted this part of a card's cores.
func (p program) wants(now time.Time, cores float64) demand {
	if cores == 0 {
		cores = 0.3
	}
	switch p.load {
	case "busy": // Training: steady, and a little greedier than its share.
		return demand{0.72 + 0.2*p.size + 0.04*p.wave(now, 170), cores * (0.8 + 0.25*p.wave(now, 47) + 0.1*p.wave(now, 7))}
	case "bursty": // Serving: quiet, then a rush whose peak asks for more memory than there is.
		rush := max(0, 2*p.wave(now, 60+60*p.size)-1)
		return demand{0.4 + 0.61*rush*rush, cores * (0.04 + rush*(1+0.3*p.wave(now, 5)))}
	default: // A forgotten notebook.
		return demand{0.04 + 0.1*p.size, 0}
	}
}

// wave swings between 0 and 1, with a period in seconds.
func (p program) wave(now time.Time, period float64) float64 {
	return (1 + math.Sin(2*math.Pi*(float64(now.UnixMilli())/1000/period+p.phase))) / 2
}
