//go:build linux

package allocator_test

import "fmt"

// fillWithInstances cuts each card into a 3g, a 2g and two 1g, with the options for the i-th pod.
func (c *fullCluster) fillWithInstances(options func(i int) []option) {
	for n := range *fullNodes {
		c.SetNode(migNode(fmt.Sprintf("n%04d", n), 8))
		for i := 32 * n; i < 32*(n+1); i++ {
			place := cut(fmt.Sprintf("n%04d/%d", n, i/4%8), []string{"3g.20gb", "2g.10gb", "1g.5gb", "1g.5gb"}[i%4], []int{4, 2, 0, 1}[i%4])
			c.create(fmt.Sprint("old-", i), append([]option{place}, options(i)...)...)
			c.bound = append(c.bound, fmt.Sprint("old-", i))
		}
	}
	c.settle()
}

func gangOfInstancesPreempts(c *fullCluster) {
	c.fillWithInstances(plain)
	c.createMany("urgent", 512, instance("3g.20gb"), gang("g", 512), priority(10))
	c.evict(512, 512)
}

func backlogOfInstances(c *fullCluster) {
	in := c.queues(20)
	c.fillWithInstances(func(i int) []option { return []option{in(c.random.IntN(20)), priority(int32(1 + i%2))} })
	c.backlog(2000, func(name string, _ int) {
		c.create(name, shape(c.random.IntN(150)), isolated, in(c.random.IntN(20)), priority(c.random.Int32N(3)))
	})
}
