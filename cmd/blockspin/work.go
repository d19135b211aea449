package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"blockspin/runner/slurm"
	"blockspin/stages"
)

func workCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "work FOLDER",
		Short:  "Do one job of an array that run --executor slurm has submitted",
		Hidden: true,
		Args:   withUsage(cobra.ExactArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			index, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
			if err != nil {
				return errors.New("work runs only in the jobs of run --executor slurm")
			}
			return markFailure(work(command, args[0], index))
		},
	}
}

func work(command *cobra.Command, directory string, index int) error {
	// Slurm may send it twice, and the second must not cut a checkpoint short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
	order, err := slurm.ReadOrder(directory)
	if err != nil {
		return err
	}
	if err := stages.UseKernels(order.Kernels); err != nil {
		return fmt.Errorf("%w; give the driver a $BLOCKSPIN_KERNELS that every node has", err)
	}
	r, err := (&options{store: order.Store}).openExistingStore(command)
	if err != nil {
		return err
	}
	debug.SetMemoryLimit(order.MemoryLimit()) // or garbage could pass what Slurm has granted
	needsShutdown.Store(true)
	display := newDisplay(command)
	defer display.close()
	r.Observer, r.Log = display, display.log
	r.Log.Info().Msgf("started on %s", r.Host)
	return order.Work(command.Context(), r, directory, index)
}
