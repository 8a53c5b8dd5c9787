# For Enterprise Linux 9, with CRB and EPEL for scdoc and the headers of uthash, xxHash and hwloc.
# `make rpm` gives it the sources and defines kuntur_version.

Name:           kuntur
Version:        %{kuntur_version}
Release:        1%{?dist}
Summary:        Batch scheduler for clusters, compatible with HTCondor
License:        Apache-2.0
Source0:        kuntur-%{version}.tar.gz

BuildRequires:  gcc glibc-static make scdoc systemd-rpm-macros uthash-devel xxhash-devel
BuildRequires:  pkgconfig(expat) pkgconfig(fuse3) pkgconfig(hwloc) pkgconfig(jansson) pkgconfig(libcurl)
BuildRequires:  pkgconfig(libevent_core) pkgconfig(libevent_extra) pkgconfig(libpcre2-8) pkgconfig(libsystemd)
BuildRequires:  pkgconfig(openssl) pkgconfig(sqlite3) pkgconfig(uuid)
Requires(pre):  shadow-utils
Conflicts:      condor
%{?systemd_ordering}

%description
Kuntur runs queued jobs and workflows on a pool of machines. It has HTCondor's
model, commands and files, so submit files, scripts and configurations carry
over, and it starts a job in milliseconds.

%prep
%autosetup

%build
%set_build_flags
# A warning from a distribution's own flags is no reason to have no package.
%make_build CFLAGS="$CFLAGS -Wno-error" all man-pages

%install
%make_install PREFIX=/usr

%pre
getent group condor >/dev/null || groupadd --system condor
getent passwd condor >/dev/null || useradd --system --gid condor --home-dir /var/lib/condor \
    --shell /sbin/nologin --comment "Kuntur daemons" condor

%post
%{?systemd_post:%systemd_post condor.service}

%preun
%{?systemd_preun:%systemd_preun condor.service}

%postun
# An upgrade stops nothing: the master notices the new programs.
%{?systemd_postun:%systemd_postun condor.service}

%files
%license LICENSE
%doc /usr/share/doc/kuntur
%dir /etc/condor
%dir /etc/condor/config.d
%config(noreplace) /etc/condor/condor_config
/usr/bin/*
/usr/sbin/condor_master
/usr/libexec/kuntur
/usr/lib/systemd/system/condor.service
/usr/lib/systemd/user/condor.service
/usr/lib/sysusers.d/kuntur.conf
/usr/share/bash-completion/completions/*
/usr/share/kuntur
/usr/share/man/man*/*
%dir /var/lib/condor
