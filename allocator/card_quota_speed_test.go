//go:build linux

package allocator_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

// The cases of BenchmarkFull in which every other node has H100s.

func gangReclaimsItsModel(c *fullCluster) {
	c.models = []string{"L4", "H100"}
	c.SetQueue(allocator.Queue{Name: "owner", Cards: atLeast(512, "H100")})
	c.fill(plain)
	c.createMany("urgent", 512, whole, gang("g", 512), queue("owner"))
	c.evict(512, 1024)
}

func gangOutranksAtAModelsLimit(c *fullCluster) {
	c.models = []string{"H100", "L4"}
	c.SetQueue(allocator.Queue{Name: "high", Priority: new(int32(1)), Cards: atMost(100, "H100")})
	c.fill(plain)
	c.createMany("urgent", 512, whole, gang("g", 512), queue("high"))
	c.evict(512, 1024)
}

// Half of the H100s are beyond every queue's limit, so what is freed there stays free. Past use counts.
func backlogAtAModelsLimit(c *fullCluster) {
	c.start(allocator.Config{FairShareHalfLife: time.Hour})
	c.models = []string{"H100", "L4"}
	in := c.queues(100)
	for i := range 100 {
		c.SetQueue(allocator.Queue{Name: fmt.Sprint("q", i), Reclaimable: true, Cards: atMost(int64(*fullNodes/50), "H100")})
	}
	c.fill(func(i int) []option { return []option{in(i)} })
	old := len(c.bound)
	c.backlog(5000, func(name string, i int) { c.create(name, shape(c.random.IntN(150)), in(i)) })
	require.Greater(c.b, len(c.bound), old)
}
