#!/bin/sh
# Installs a set of tools under .tools/NAME, unless it is there already: from
# conda-forge if micromamba is present, and else with pip or go.
#
#   infra/tools.sh aws    moto and cfn-lint
#   infra/tools.sh rie    AWS's Lambda runtime interface emulator
#   infra/tools.sh lint   golangci-lint
set -eu

name=${1:?usage: infra/tools.sh aws|rie|lint}
python=3.12 # The SAM translator does not support 3.14.
moto=5.1.22
cfn_lint=1.47.1
rie=v0.0.0-20261030222936-bef5c4ba774d
golangci=2.12.2

case $name in
aws) version="$python $moto $cfn_lint" ;;
rie) version=$rie ;;
lint) version=$golangci ;;
*) echo "infra/tools.sh: no tools are called $name; choose aws, rie or lint" >&2; exit 2 ;;
esac

dir=$(cd "$(dirname "$0")/.." && pwd)/.tools/$name
# The path is part of the stamp, because Python's launchers break when moved.
stamp="$version $dir"
if [ "$(cat "$dir/installed" 2>/dev/null)" = "$stamp" ]; then exit 0; fi

echo "Installing $name tools in $dir" >&2
rm -rf "$dir"
has() { command -v "$1" >/dev/null 2>&1; }
conda() { micromamba create --quiet --yes --prefix "$dir" --override-channels --channel conda-forge "$@" >&2; }

case $name in
aws)
	if has micromamba; then
		conda "python=$python" "moto=$moto" "cfn-lint=$cfn_lint" aws-sam-translator flask flask-cors
	elif has python3; then
		python3 -m venv "$dir"
		"$dir/bin/pip" install --quiet "moto[server]==$moto" "cfn-lint==$cfn_lint"
	else
		echo "infra/tools.sh: moto needs Python; install python3 or micromamba" >&2
		exit 1
	fi
	;;
rie)
	GOBIN=$dir/bin go install "github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie@$rie"
	;;
lint)
	if has micromamba; then
		conda "golangci-lint=$golangci"
	else
		GOBIN=$dir/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci"
	fi
	;;
esac
echo "$stamp" >"$dir/installed"
