package checker

import corev1 "k8s.io/api/core/v1"

// AnnotationUnused tells the checker that a pod never uses its cards. Any other does so all the time.
const AnnotationUnused = "chaos.kerf.sh/unused"

func toldIdle(object *corev1.Pod) bool {
	for _, condition := range object.Status.Conditions {
		if condition.Type == "kerf.sh/idle" {
			return true
		}
	}
	return false
}

// checkIdle follows the first version of a pod that has been warned.
func (c *Checker) checkIdle(p Pod) {
	c.tally.Idle++
	for _, other := range c.pods {
		if !other.Unused && (other.Name == p.Name || p.Gang != "" && other.Gang == p.Gang && other.Running()) {
			c.violate("%s was taken for idle, though %s uses its cards", p.Name, other.Name)
		}
	}
}
