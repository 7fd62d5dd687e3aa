package cli

import (
	"github.com/spf13/cobra"

	"github.com/ambit/ambit/internal/cli/aapcmd"
	"github.com/ambit/ambit/internal/cli/afpcmd"
	"github.com/ambit/ambit/internal/cli/approvalscmd"
	"github.com/ambit/ambit/internal/cli/attestcmd"
	"github.com/ambit/ambit/internal/cli/authoritycmd"
	"github.com/ambit/ambit/internal/cli/boxcmd"
	"github.com/ambit/ambit/internal/cli/checkcmd"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/cli/contractcmd"
	"github.com/ambit/ambit/internal/cli/democmd"
	"github.com/ambit/ambit/internal/cli/evaluatecmd"
	"github.com/ambit/ambit/internal/cli/hookcmd"
	"github.com/ambit/ambit/internal/cli/idcmd"
	"github.com/ambit/ambit/internal/cli/learncmd"
	"github.com/ambit/ambit/internal/cli/logcmd"
	"github.com/ambit/ambit/internal/cli/mcpcmd"
	"github.com/ambit/ambit/internal/cli/servecmd"
)

func commands(c *console.Console) []*cobra.Command {
	contract := contractcmd.New(c)
	contract.AddCommand(mcpcmd.NewContract(c))
	contract.AddCommand(learncmd.Commands(c)...)
	contract.AddCommand(authoritycmd.ContractCommands(c)...)
	id := idcmd.New(c)
	id.AddCommand(authoritycmd.NewPassport(c))
	return []*cobra.Command{
		democmd.New(c),
		mcpcmd.New(c),
		hookcmd.New(c),
		checkcmd.New(c),
		approvalscmd.New(c),
		authoritycmd.NewStop(c),
		authoritycmd.NewResume(c),
		contract,
		logcmd.New(c),
		logcmd.NewReport(c),
		boxcmd.New(c),
		servecmd.New(c),
		id,
		attestcmd.New(c),
		aapcmd.New(c),
		afpcmd.New(c),
		evaluatecmd.New(c),
	}
}
