package api

// What the scheduler puts on the Event of a pod that it evicts. The Event is all that outlives the pod.
const (
	// LabelEvictionCause has the values of the label cause of kerf_scheduler_evictions_total.
	LabelEvictionCause = Prefix + "eviction-cause"
	// AnnotationLostCardSeconds is how long the pod had run, times the cards that it had.
	AnnotationLostCardSeconds = Prefix + "lost-card-seconds"
	AnnotationEvictedFrom     = Prefix + "evicted-from"
	AnnotationEvictedQueue    = Prefix + "evicted-queue"
)
