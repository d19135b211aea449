package slurm

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The patterns classify squeue's reasons for a pending job, as listed in Slurm's job_reason_codes.html.
var (
	// partitionReason and jobLimitReason depend on the job's own request alone, so waiting does not lift them.
	partitionReason = regexp.MustCompile(
		`^(Partition(TimeLimit|NodeLimit|Config)|BadConstraints|MaxMemPerLimit|\w+NotAllowed)$`)
	jobLimitReason = regexp.MustCompile(`^(\w+Per(Job|Node)(Limit)?|QOSMin\w+)$`)
	// sharedLimitReason bounds the sum over running jobs. It is permanent only for a job that exceeds it alone.
	sharedLimitReason = regexp.MustCompile(
		`^(?:QOS|Assoc)?(Grp|Max)(Cpu|Mem|GRES)(?:ory)?(PerUser|PerAccount)?(?:Limit)?$`)
)

// pendingRequest is what squeue reports of a pending array.
type pendingRequest struct {
	partitions   []string
	account, qos string
	// amounts holds the number of cores, of MiB and of GPUs, under the names of sharedLimitReason.
	amounts map[string]int
	minutes int
}

var gpuCountPattern = regexp.MustCompile(`gpu\S*[:=](\d+)`)

func (c cluster) queryRequest(ctx context.Context, arrayName string) (request pendingRequest) {
	args := append(onlyOurs([]string{arrayName}), "--noheader", "--all", "--states=pending",
		"--format=%P|%a|%q|%C|%m|%l|%b")
	output, _ := c(ctx, "squeue", args...) // without it, the reason is judged alone
	for line := range strings.Lines(output) {
		if fields := strings.Split(strings.TrimSpace(line), "|"); len(fields) == 7 {
			request = pendingRequest{partitions: strings.Split(fields[0], ","), account: fields[1], qos: fields[2]}
			cores, _ := strconv.Atoi(fields[3])
			memory, _ := parseMemory(fields[4])
			request.amounts = map[string]int{"Cpu": cores, "Mem": int(memory >> 20)}
			if match := gpuCountPattern.FindStringSubmatch(fields[6]); match != nil {
				request.amounts["GRES"], _ = strconv.Atoi(match[1])
			}
			request.minutes, _ = parseMinutes(fields[5])
		}
	}
	return request
}

// queryPartition returns a partition's settings, or none if the site forbids scontrol.
func (c cluster) queryPartition(ctx context.Context, name string) map[string]string {
	output, _ := c(ctx, "scontrol", "--all", "--oneliner", "show", "partition", name)
	settings := map[string]string{}
	for field := range strings.FieldsSeq(output) {
		key, value, _ := strings.Cut(field, "=")
		settings[key] = value
	}
	return settings
}

// excludesRequest reports whether a partition's settings rule out a job on one node.
func excludesRequest(settings map[string]string, request pendingRequest) bool {
	isBelow := func(key string, amount int) bool {
		limit, err := strconv.Atoi(settings[key])
		return err == nil && limit < amount
	}
	isListed := func(key, name string) bool { return slices.Contains(strings.Split(settings[key], ","), name) }
	forbids := func(list, name string) bool {
		hasAllowList := settings["Allow"+list] != "" && settings["Allow"+list] != "ALL"
		return hasAllowList && !isListed("Allow"+list, name) || name != "" && isListed("Deny"+list, name)
	}
	maxMinutes, hasMaxTime := parseMinutes(settings["MaxTime"])
	minNodes, _ := strconv.Atoi(settings["MinNodes"])
	return hasMaxTime && maxMinutes < request.minutes || minNodes > 1 || isBelow("MaxNodes", 1) ||
		isBelow("TotalNodes", 1) || isBelow("MaxCPUsPerNode", request.amounts["Cpu"]) ||
		isBelow("MaxMemPerNode", request.amounts["Mem"]) || forbids("Accounts", request.account) ||
		forbids("Qos", request.qos)
}

// findSharedLimit returns the smallest limit of the kind that a match of sharedLimitReason names, among those of qos
// and of the request's account.
func (c cluster) findSharedLimit(ctx context.Context, match, qos []string, account string) (limit int, isKnown bool) {
	filters := []string{"flags=qos", "qos=" + strings.Join(qos, ",")}
	if strings.HasPrefix(match[0], "Assoc") {
		filters = []string{"flags=assoc", "accounts=" + account}
	}
	output, _ := c(ctx, "scontrol", append([]string{"show", "assoc_mgr"}, filters...)...) // some sites forbid it
	// Other users' associations may have lower limits.
	otherUser := regexp.MustCompile(`UserName=[^\s(]+\((\d+)\)`)
	setting := map[string]string{"": "GrpTRES", "PerUser": "MaxTRESPU", "PerAccount": "MaxTRESPA"}[match[3]]
	resource := map[string]string{"Cpu": "cpu", "Mem": "mem", "GRES": "gres/gpu"}[match[2]]
	limitPattern := regexp.MustCompile(`\b` + setting + `=(?:\S*,)?` + resource + `=(\d+)`)
	for record := range strings.SplitSeq(output, "ClusterName=") {
		if user := otherUser.FindStringSubmatch(record); user != nil && user[1] != strconv.Itoa(os.Getuid()) {
			continue
		}
		for _, found := range limitPattern.FindAllStringSubmatch(record, -1) {
			if value, err := strconv.Atoi(found[1]); err == nil && (!isKnown || value < limit) {
				limit, isKnown = value, true
			}
		}
	}
	return limit, isKnown
}

// hasUserJobs reports whether the user has any job in the given states, or may have one.
func (c cluster) hasUserJobs(ctx context.Context, states string) bool {
	output, err := c(ctx, "squeue", "--user="+strconv.Itoa(os.Getuid()), "--noheader", "--all", "--states="+states,
		"--format=job %i")
	return err != nil || regexp.MustCompile(`(?m)^job \d`).MatchString(output)
}

// diagnosePending returns why an array that is pending for reason can never start, or "" if it may. isFinal is false
// if the answer can change while the reason does not.
func (c cluster) diagnosePending(ctx context.Context, arrayName, reason string) (cause string, isFinal bool) {
	shared := sharedLimitReason.FindStringSubmatch(reason)
	if shared == nil && !partitionReason.MatchString(reason) && !jobLimitReason.MatchString(reason) {
		return "", true
	}
	request := c.queryRequest(ctx, arrayName)
	qos, allExclude, isDescribed := []string{request.qos}, len(request.partitions) > 0, true
	for _, name := range request.partitions {
		settings := c.queryPartition(ctx, name)
		allExclude = allExclude && excludesRequest(settings, request)
		isDescribed = isDescribed && settings["QoS"] != ""
		if settings["QoS"] != "" && settings["QoS"] != "N/A" {
			qos = append(qos, settings["QoS"])
		}
	}
	isDescribed = isDescribed && len(request.partitions) > 0
	switch {
	case allExclude:
		return reason, true
	case len(request.partitions) > 1 && (partitionReason.MatchString(reason) || len(qos) > 1 || !isDescribed):
		// squeue shows the reason of only one partition, and the job may start in another.
		return "", true
	case reason == "PartitionNodeLimit" && isDescribed:
		return "", true // the partition's nodes are down or drained
	case shared == nil:
		return reason, true
	}
	limit, isKnown := c.findSharedLimit(ctx, shared, qos, request.account)
	if amount := request.amounts[shared[2]]; isKnown && limit < amount {
		return fmt.Sprintf("%s (one job requests %d, and the limit is %d)", reason, amount, limit), true
	}
	if !isKnown && shared[3] == "PerUser" && !c.hasUserJobs(ctx, "running,completing,suspended,configuring") {
		return reason + " (none of your jobs is running, so one job exceeds the limit)", true
	}
	return "", isKnown || shared[3] != "PerUser"
}
