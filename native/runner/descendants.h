// Finds the run's processes. Orphans become the runner's children, so none can slip away.
#include <dirent.h>

static void adoptOrphans()
{
    const int setChildSubreaper = 36;
    prctl(setChildSubreaper, 1);
}

static void signalDescendants(int number)
{
    std::multimap<pid_t, pid_t> children;
    DIR *processes = opendir("/proc");
    while (const dirent *entry = processes ? readdir(processes) : 0) {
        const pid_t process = atoi(entry->d_name);
        int file = process ? open((std::string("/proc/") + entry->d_name + "/stat").c_str(), O_RDONLY) : -1;
        std::string status;
        readSome(file, status);
        closeOnce(file);
        const size_t nameEnd = status.rfind(") ");  // then the state's letter and the parent
        if (nameEnd != std::string::npos) children.insert(std::make_pair(atoi(status.c_str() + nameEnd + 3), process));
    }
    if (processes) closedir(processes);
    for (std::vector<pid_t> parents(1, getpid()); !parents.empty();) {
        const pid_t parent = parents.back();
        parents.pop_back();
        for (std::multimap<pid_t, pid_t>::iterator it = children.lower_bound(parent); it != children.upper_bound(parent); ++it) {
            kill(it->second, number);
            parents.push_back(it->second);
        }
    }
}

static const double KillLimit = 5;

static volatile pid_t guarded;
static void passOnEnd(int)
{
    if (guarded) kill(guarded, SIGTERM);
}

// Splits the runner in two, so that if either half is killed the other ends the run. Returns in the half that works.
static void leaveGuard()
{
    const pid_t guard = getpid();
    adoptOrphans();
    guarded = orDie(fork(), "fork");
    if (!guarded) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != guard) _exit(125);
        return adoptOrphans();
    }
    signal(SIGHUP, passOnEnd);
    signal(SIGINT, passOnEnd);
    signal(SIGTERM, passOnEnd);
    int status = 0;
    while (waitpid(guarded, &status, 0) < 0 && errno == EINTR) {}
    guarded = 0;
    for (const double deadline = now() + KillLimit; waitpid(-1, 0, WNOHANG) >= 0 && now() < deadline; usleep(2000)) signalDescendants(SIGKILL);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 125);
}
