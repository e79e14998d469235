package mutationlab;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.ServerSocket;
import org.junit.jupiter.api.Test;
import org.pitest.util.SocketFinder;

class SocketFinderTest {
    @Test
    void pitListensOnLoopbackAlone() throws Exception {
        try (ServerSocket socket = new SocketFinder().getNextAvailableServerSocket()) {
            assertTrue(socket.getInetAddress().isLoopbackAddress());
        }
    }
}
