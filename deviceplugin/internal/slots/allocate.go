package slots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/kubelet"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/internal/limiter"
)

const (
	retryInterval = 100 * time.Millisecond
	// statusDelay is how long the kubelet is given to report a pod that it has rejected.
	statusDelay = 2 * time.Second
)

// Allocate answers for the container that the kubelet is admitting. The kubelet fails the pod on an error,
// and shows it in the pod's status.
func (s *Service) Allocate(ctx context.Context, request *pluginapi.AllocateRequest) (*pluginapi.AllocateResponse, error) {
	if len(request.GetContainerRequests()) != 1 {
		return nil, status.Errorf(codes.InvalidArgument, "Kerf serves one container in a call, not %d", len(request.GetContainerRequests()))
	}
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	s.allocating.Lock()
	defer s.allocating.Unlock()
	answer, err := s.allocate(ctx, kubelet.SortedIDs(request.GetContainerRequests()[0].GetDevicesIds()))
	if err != nil {
		slog.Warn("Refused a container", "err", err)
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	}
	return &pluginapi.AllocateResponse{ContainerResponses: []*pluginapi.ContainerAllocateResponse{answer}}, nil
}

func (s *Service) allocate(ctx context.Context, ids []string) (*pluginapi.ContainerAllocateResponse, error) {
	seen, asker, err := s.awaitAsker(ctx, len(ids))
	if errors.Is(err, errFinished) {
		// It will start no container, and a refusal would turn a pod that succeeded into one that failed.
		slog.Info("Answered with no card", "reason", err)
		return &pluginapi.ContainerAllocateResponse{}, nil
	} else if err != nil {
		return nil, err
	}
	offer := s.offer.Load()
	grant, err := grantFor(asker.pod, offer)
	if err == nil {
		err = checkRoom(asker.pod, grant, offer, s.neighbours(seen, asker.pod))
	}
	record := newRecord(asker.pod, grant, asker.container, ids)
	record.KubeletLife = seen.life
	// The card itself holds an instance to its share.
	if !record.HasInstances() && !slices.Contains(s.LimiterOffNamespaces, asker.pod.Namespace) {
		record.Limiter = s.Library
	}
	if err == nil && record.Limiter != "" {
		err = checkMounts(asker.pod)
	}
	if err != nil {
		return nil, fmt.Errorf("pod %s gets no card: %w", asker, err)
	}
	var answer *pluginapi.ContainerAllocateResponse
	if record.HasInstances() {
		answer, err = s.serveInstances(ctx, asker.pod, record, seen.pods)
	} else {
		answer, err = s.serveCards(asker.pod, record, offer)
	}
	if err != nil {
		return nil, fmt.Errorf("pod %s: %w", asker, err)
	}
	slog.Info("Served a container", "pod", asker.String(), "container", record.Container, "shares", describe(record.Shares))
	answer.Envs[envContainer], answer.Envs[envShares] = stamp(record.PodUID, record.Container), describe(record.Shares)
	return answer, nil
}

// awaitAsker looks again for as long as that could help: a source may be away, or a pod's status on its way.
func (s *Service) awaitAsker(ctx context.Context, slots int) (evidence, candidate, error) {
	var cause error
	for began := time.Now(); ; {
		settled := time.Since(began) >= min(statusDelay, s.Timeout/2)
		seen, err := s.gather(ctx)
		if err == nil {
			seen.settled = settled
			var asker candidate
			if asker, err = seen.identify(slots); !errors.Is(err, errUnsure) {
				return seen, asker, err
			}
		}
		if cause == nil || ctx.Err() == nil { // The look that the deadline cut short has nothing to say.
			cause = err
		}
		select {
		case <-ctx.Done():
			return evidence{}, candidate{}, fmt.Errorf("gave up after %s: %w", s.Timeout, cause)
		case <-time.After(retryInterval):
		}
	}
}

// gather asks the kubelet first, so that the API server's answer is at least as new.
func (s *Service) gather(ctx context.Context) (seen evidence, err error) {
	if s.offer.Load() == nil {
		return evidence{}, errNoOffer
	}
	seen = evidence{life: s.Kubelet.Life(), record: s.Records.Get, recreatedSince: s.View.RecreatedSince}
	if seen.listed, err = s.Kubelet.Pods(ctx); err != nil {
		return evidence{}, err
	}
	if seen.pods, err = s.View.AllFreshPods(ctx); err != nil {
		return evidence{}, err
	}
	seen.checkpoint, err = s.Kubelet.Checkpoint()
	seen.hasCheckpoint = err == nil
	return seen, nil
}

// checkMounts is needed because the kubelet lays a pod's own mounts over a plugin's.
func checkMounts(pod *corev1.Pod) error {
	for container := range api.Containers(pod) {
		for _, mount := range container.VolumeMounts {
			if slotsOf(container) > 0 && limiter.HiddenBy(mount.MountPath) {
				return fmt.Errorf("container %q mounts a volume at %s, which would hide the limiter: mount it elsewhere", container.Name, mount.MountPath)
			}
		}
	}
	return nil
}

func newRecord(pod *corev1.Pod, grant api.Grant, container string, ids []string) served.Record {
	// Only this annotation is read, so that a later edit of another cannot switch the strict cap off.
	options, _ := api.ParseOptions(map[string]string{api.AnnotationStrictCores: pod.Annotations[api.AnnotationStrictCores]})
	return served.Record{
		PodUID: pod.UID, Namespace: pod.Namespace, Pod: pod.Name, Container: container,
		Slots: ids, Shares: grant.Containers[container], StrictCores: options.StrictCores,
	}
}
