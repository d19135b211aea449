package cuda

import (
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/update"
)

// The structs of this file mirror those of kernels/cluster.cuh.

type freezeRule struct {
	sites, conditions span
	bond              int32
	threshold         uint32
}

type clusterMember struct {
	sites span
	spin  int32
}

type clusterMove struct {
	graph                                graph
	rules, members, exchanges, densities span
	stateCount                           int32
}

func compileClusterMove(move *update.ClusterMove, plan *update.Plan, tables *tableBuilder) clusterMove {
	var bonds [][2]lattice.Spin
	var rules []freezeRule
	for index, bond := range move.Bonds {
		bonds = append(bonds, bond.Ends)
		rules = append(rules, compileFreezeRules(bond, index, tables)...)
	}
	var members []clusterMember
	nodeCount := 0
	for _, member := range move.Members {
		members = append(members, clusterMember{tables.addSites(member.Cells), int32(member.Spin)})
		nodeCount += len(member.Cells)
	}
	var states []int32
	if plan.StateCount > 2 {
		for _, pair := range move.Exchanges {
			states = append(states, int32(pair[0]), int32(pair[1]))
		}
	}
	densities := []uint32{toThreshold(0.5), 0}
	for spacing := 32; spacing < nodeCount; spacing *= 16 {
		densities = append(densities, toThreshold(1/float64(spacing)))
	}
	return clusterMove{
		graph:      tables.addGraph(plan.SpinCount, bonds),
		rules:      tables.add(rules...),
		members:    tables.add(members...),
		exchanges:  tables.add(states...),
		densities:  tables.add(densities...),
		stateCount: int32(plan.StateCount),
	}
}

// compileFreezeRules counts sites and factors from the bond's first end, where the kernel stores the bond.
func compileFreezeRules(bond update.Bond, index int, tables *tableBuilder) (rules []freezeRule) {
	origin := bond.Ends[0].At
	sites := bond.Cells
	if origin != (lattice.Vector{}) {
		sites = make([]int32, len(bond.Cells))
		for k, cell := range bond.Cells {
			sites[k] = int32(tables.shape.Index(tables.shape.Position(int(cell)).Plus(origin)))
		}
	}
	for _, freezeCase := range bond.Cases {
		var conditions []product
		for _, condition := range freezeCase.Conditions {
			factors := slices.Clone(condition.Factors)
			for k := range factors {
				factors[k].At = factors[k].At.Plus(origin.Times(-1))
			}
			conditions = append(conditions, product{factors: tables.addFactors(factors), inversion: toMask(!condition.Odd)})
		}
		rules = append(rules, freezeRule{
			sites:      tables.addSites(sites),
			conditions: tables.add(conditions...),
			bond:       int32(index),
			threshold:  toThreshold(freezeCase.Probability),
		})
	}
	return rules
}
