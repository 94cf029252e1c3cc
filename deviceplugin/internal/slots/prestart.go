package slots

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/handover"
	"github.com/kerf-sh/kerf/deviceplugin/internal/kubelet"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/internal/limiter"
)

// PreStartContainer checks, against the kubelet's own records, that the answer went to the container that
// it was meant for, and restores the limiter's files or the MIG instances. Only instances need
// the API server, and only after a restart of the plugin. The kubelet retries on an error.
//
// Several containers can hold the same slots, as an init container's pass to later ones. All are checked.
func (s *Service) PreStartContainer(ctx context.Context, request *pluginapi.PreStartContainerRequest) (*pluginapi.PreStartContainerResponse, error) {
	if err := s.preStart(ctx, kubelet.SortedIDs(request.GetDevicesIds())); err != nil {
		slog.Warn("Held a container back", "err", err)
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	}
	return &pluginapi.PreStartContainerResponse{}, nil
}

func (s *Service) preStart(ctx context.Context, ids []string) error {
	holders, err := s.holdersByCheckpoint(ids)
	if err == nil && len(holders) == 0 {
		holders, err = s.holdersByList(ctx, ids)
	}
	if err != nil {
		return err
	}
	if len(holders) == 0 {
		return fmt.Errorf("there is no record of serving %v: delete the pod, and create it again", ids)
	}
	for _, record := range holders {
		if _, err := s.prepare(record); err != nil {
			return err
		}
		if err := s.restoreInstances(ctx, record); err != nil {
			return err
		}
	}
	if s.Starting != nil {
		// A pod that has ended may still be listed as a holder of the same slots.
		for _, record := range slices.CompactFunc(holders, func(a, b served.Record) bool { return a.PodUID == b.PodUID }) {
			s.Starting(ctx, record.PodUID)
		}
	}
	return nil
}

// holdersByCheckpoint finds none if the checkpoint lags or cannot be read.
func (s *Service) holdersByCheckpoint(ids []string) ([]served.Record, error) {
	entries, _ := s.Kubelet.Checkpoint()
	var holders []served.Record
	for _, entry := range entries {
		if entry.Resource != api.ResourceNumber || !slices.Equal(entry.IDs, ids) {
			continue
		}
		if own := stamp(entry.PodUID, entry.Container); stampOn(entry.Answer) != own {
			return nil, fmt.Errorf("container %s was given the cards of %q: delete the pod, and create it again", own, stampOn(entry.Answer))
		}
		record, found := s.Records.Get(entry.PodUID, entry.Container)
		if !found {
			var err error
			if record, found, err = s.recoverRecord(entry); err != nil {
				return nil, err
			}
		}
		if found {
			holders = append(holders, record)
		}
	}
	return holders, nil
}

// recoverRecord makes a lost record again from the pod. It finds none for a pod that has ended.
func (s *Service) recoverRecord(entry kubelet.Entry) (record served.Record, found bool, err error) {
	pods := s.View.Pods()
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == entry.PodUID })
	if i < 0 {
		return served.Record{}, false, nil
	}
	grant, err := api.GrantOf(pods[i])
	if err != nil {
		return served.Record{}, false, err
	}
	record = newRecord(pods[i], grant, entry.Container, entry.IDs)
	if record.HasInstances() {
		record.Handed = handover.NamesIn(entry.Answer)
	}
	if slices.ContainsFunc(entry.Answer.GetMounts(), func(mount *pluginapi.Mount) bool { return mount.GetContainerPath() == limiter.MountPoint }) {
		if record.Limiter = s.Library; s.Library == "" {
			return served.Record{}, false, fmt.Errorf("the limiter's files of %s are lost, and the limiter is now off: delete the pod", pods[i].Name)
		}
	}
	return record, true, s.Records.Put(record)
}

// holdersByList is the weaker check: the list leaves out init containers, and knows pods only by name.
func (s *Service) holdersByList(ctx context.Context, ids []string) ([]served.Record, error) {
	pods, err := s.Kubelet.Pods(ctx)
	if err != nil {
		return nil, err
	}
	records := slices.DeleteFunc(s.Records.All(), func(record served.Record) bool { return !slices.Equal(record.Slots, ids) })
	var holders []served.Record
	for _, pod := range pods {
		own := slices.DeleteFunc(slices.Clone(records), func(record served.Record) bool {
			return record.Namespace != pod.Namespace || record.Pod != pod.Name
		})
		for container, devices := range pod.Containers {
			recorded := slices.ContainsFunc(own, func(record served.Record) bool { return record.Container == container })
			if slices.Equal(devices[api.ResourceNumber], ids) && !recorded {
				return nil, fmt.Errorf("container %q of pod %s/%s holds %v, which were not served to it: delete the pod, and create it again",
					container, pod.Namespace, pod.Name, ids)
			}
		}
		holders = append(holders, own...)
	}
	return holders, nil
}
