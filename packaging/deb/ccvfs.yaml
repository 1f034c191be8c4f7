# Start the service with: systemctl enable --now ccvfs
# root's password is in /etc/ccvfs/env, where secrets for ${NAME} belong too.
sources:
  - name: data
    path: /srv/ccvfs
