#!/usr/bin/env bash
# Unpacks Debian's IEEEtran and acmart, with the packages and fonts that they load, into a folder for
# TEXMFHOME. To install them would bring hundreds of megabytes, and Java.
set -euo pipefail

if [[ $# -ne 1 ]]; then
    echo "usage: $0 FOLDER" >&2
    exit 2
fi
[[ -e $1/tex/latex/acmart ]] && exit

# Takes only these folders of a package, as TeX searches all of TEXMFHOME for each file.
unpack() {
    local folders=("${@:2}")
    dpkg-deb --fsys-tarfile "$1"_*.deb \
        | tar -x -C texmf --strip-components=5 "${folders[@]/#/./usr/share/texlive/texmf-dist/}"
}

draft=$(mktemp -d)
trap 'rm -rf "$draft"' EXIT
(
    cd "$draft"
    apt-get download -qq texlive-publishers texlive-latex-extra texlive-fonts-recommended
    mkdir texmf
    unpack texlive-publishers tex/latex/{acmart,ieeetran}
    unpack texlive-latex-extra tex/generic/xstring \
        tex/latex/{comment,environ,hyperxmp,ifmtarg,ncctools,preprint,totpages,trimspaces}
    unpack texlive-fonts-recommended fonts/{tfm/adobe,vf/adobe,type1/urw}/{times,courier}
)
rm -rf "$1"
mv "$draft/texmf" "$1"
