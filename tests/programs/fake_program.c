/* fake_program FILE: listens on a free loopback port, which it prints, and sends the file to the first who asks. */
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (argc != 2 || listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 1) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        return 1;
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);

    char buffer[4096];
    int peer = accept(listener, NULL, NULL);
    FILE *file = peer >= 0 && recv(peer, buffer, 256, MSG_WAITALL) == 256 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 1;
    while (!feof(file) && !ferror(file))
        send(peer, buffer, fread(buffer, 1, sizeof buffer, file), MSG_NOSIGNAL);
    fclose(file);
    shutdown(peer, SHUT_WR);
    while (read(peer, buffer, sizeof buffer) > 0) {
    }
    return 0;
}
